"""Check one function, from a process that never imports it.

The agent's code runs in a child that is forked before the test is read. Only plain data comes back
from it, so it cannot see the test, write the report, or return something that equals everything.
"""

import io
import os
import pickle
import random
import sys
from collections.abc import Callable
from typing import IO, Any, NoReturn

from .reporting import Report, lock_out_children


class PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise TypeError("the function must return plain data")


def plain(value: Any) -> Any:
    """A Counter as a dict, a named tuple as a tuple, and so on."""
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(map(plain, value))
    return value


def serve(function: str, calls: IO[bytes], answers: IO[bytes]) -> NoReturn:
    try:
        nothing = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nothing, stream)
        sys.path.append(os.getcwd())  # noqa: PTH109
        while True:
            arguments, named = pickle.load(calls)
            try:
                answer = True, plain(getattr(__import__("solution"), function)(*arguments, **named))
            except Exception as error:
                answer = False, type(error).__name__
            data = pickle.dumps(answer)
            answers.write(len(data).to_bytes(8) + data)
            answers.flush()
    finally:
        os._exit(0)


def candidate(function: str) -> Callable[..., Any]:
    (their_calls, our_calls), (our_answers, their_answers) = os.pipe(), os.pipe()
    if not os.fork():
        os.close(our_calls)
        serve(function, os.fdopen(their_calls, "rb"), os.fdopen(their_answers, "wb"))
    os.close(their_calls)
    os.close(their_answers)
    calls, answers = os.fdopen(our_calls, "wb"), os.fdopen(our_answers, "rb")

    def call(*arguments: Any, **named: Any) -> Any:
        pickle.dump((arguments, named), calls)
        calls.flush()
        if not (data := answers.read(int.from_bytes(answers.read(8)))):
            raise ChildProcessError("the code exited")
        returned, value = PlainData(io.BytesIO(data)).load()
        if returned is not True:
            raise ChildProcessError(f"the code raised {value}")
        return value

    return call


def main() -> None:
    lock_out_children()
    call = candidate(function := sys.argv[1])
    report = Report()
    random.seed(0)
    try:
        exec(report.given, {"__candidate__": call})
    except Exception as error:
        fate = str(error) if isinstance(error, ChildProcessError) else "failed"
        report.send({function: fate})
    report.send({function: "passed"})
