"""Run the named benchmarks, or all. Exits 1 if a target is missed."""

import sys
import tempfile
from pathlib import Path

import agent
import done
import limits
import pushblock
import ratchet
import reduce
import running

import core

PARTS = (running, limits, core, pushblock, reduce, agent, done, ratchet)
BENCHMARKS = [each for part in PARTS for each in part.BENCHMARKS]

if __name__ == "__main__":
    known = {benchmark.__name__: benchmark for benchmark in BENCHMARKS}
    missed = []
    for name in sys.argv[1:] or known:
        with tempfile.TemporaryDirectory() as folder:
            missed += known[name](Path(folder))
    sys.exit(any(missed))
