"""Call a Python agent with the instruction and the workspace."""

import asyncio
import importlib
import inspect
import pickle
import sys
from functools import reduce
from pathlib import Path


def main() -> None:
    instruction, folder, named = pickle.load(sys.stdin.buffer)
    sys.path.insert(0, folder)
    if isinstance(named, bytes):
        agent = pickle.loads(named)
    else:
        module, _, name = named.partition(":")
        agent = reduce(getattr, name.split("."), importlib.import_module(module))
    if inspect.iscoroutine(answer := agent(instruction, Path.cwd())):
        asyncio.run(answer)
