"""Plant each defect of defects/ in a copy of the source, and fail unless its test catches it.

A defect replaces `old` with `new` in `file`, and the one test function in `tests` must then fail.
Arguments choose the defects whose names hold any of them.
"""

import compileall
import importlib
import os
import shutil
import sys
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from py_compile import PycInvalidationMode

import pytest

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("core", "plugins")
# Imported once, before the forks. None of them may import benchgate.
LIBRARIES = ("attrs", "cattrs", "click", "hypothesis.strategies", "msgspec", "numpy", "scipy.stats")
OPTIONS = ["-xq", "-m", "", "-pno:cacheprovider", "--disable-plugin-autoload", "--assert=plain"]
CRASHED = 99


def read_defects():
    """By name. They are parsed as one file, so that a name which is given twice is an error."""
    files = sorted(Path(__file__).with_name("defects").glob("*.toml"))
    return tomllib.loads("\n".join(file.read_text("utf-8") for file in files))


@cache
def own_copy(scratch):
    """This worker's copy. Its bytecode is checked against the source's hash, so is never stale."""
    copy = Path(scratch, str(os.getpid()))
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(copy, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    return copy


def pytest_on(copy, tests):
    """The exit code and the output of these tests, in a forked child that imports the copy."""
    log = copy / "log"
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), log.read_text("utf-8")
    code = CRASHED
    try:
        with log.open("w") as file:
            os.dup2(file.fileno(), 1)
            os.dup2(file.fileno(), 2)
        sys.path[:0] = paths = [str(copy / folder) for folder in FOLDERS]
        os.environ["PYTHONPATH"] = os.pathsep.join(paths)
        os.chdir(ROOT)
        code = pytest.main([*OPTIONS, "--tb=short", f"--basetemp={copy / 'tmp'}", *tests])
        sys.stdout.flush()
    finally:
        os._exit(code)


def without_a_defect(scratch, tests):
    return pytest_on(own_copy(scratch), tests)


def is_caught(scratch, defect):
    copy = own_copy(scratch)
    file = copy / defect["file"]
    source = file.read_text("utf-8")
    if source.count(defect["old"]) != 1:
        sys.exit(f"{defect['file']} must hold this exactly once: {defect['old']}")
    file.write_text(source.replace(defect["old"], defect["new"]), "utf-8")
    try:
        code, _ = pytest_on(copy, [defect["tests"]])
    finally:
        file.write_text(source, "utf-8")
    return code == pytest.ExitCode.TESTS_FAILED


def is_chosen(name):
    return not sys.argv[1:] or any(word in name for word in sys.argv[1:])


def main():
    defects = {name: defect for name, defect in read_defects().items() if is_chosen(name)}
    if not defects:
        sys.exit("No defect has such a name.")
    for library in LIBRARIES:
        importlib.import_module(library)
    tests = sorted({defect["tests"] for defect in defects.values()})
    workers = min(os.cpu_count(), len(tests))
    shares = [tests[number::workers] for number in range(workers)]
    survivors = 0
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(workers, get_context("fork")) as pool,
    ):
        for code, output in pool.map(partial(without_a_defect, scratch), shares):
            if code:
                sys.exit(f"{output}\nThe tests must pass with no defect.")
        fates = pool.map(partial(is_caught, scratch), defects.values())
        for name, caught in zip(defects, fates, strict=True):
            print("caught  " if caught else "SURVIVED", name, flush=True)
            survivors += not caught
    print(f"{len(defects) - survivors} passed, {survivors} failed")
    sys.exit(bool(survivors))


if __name__ == "__main__":
    main()
