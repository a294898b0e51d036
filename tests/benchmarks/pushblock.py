"""The sandbox and the whole calibration, beside the direct version in scalar.c."""

import ctypes
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from measure import BIN, once, report

ROUNDS = 15


def timed(call, clock=time.process_time):
    started = clock()
    call()
    return clock() - started


def rollouts(library):
    """Run in a process of its own, so that NumPy's memory does not count against later runs."""
    import numpy as np

    from benchgate_pushblock import World

    policies = np.random.default_rng(0).normal(0, 0.5, (40_000, 294)).astype(np.float32)
    few, figures = policies[:2000], {}
    for layout in ("room", "scatter"):
        world = World(layout, push=True, blocks=12)
        start, grids = world.play([[0] * 64], 0).grid, np.empty((len(few), 16, 16), np.int8)
        arguments = start.ctypes, few.ctypes, ctypes.c_long(len(few)), grids.ctypes
        rounds = [
            (
                timed(lambda given=arguments: ctypes.CDLL(library).rollout(*given)) / len(few),
                timed(lambda here=world: here.rollout(policies).descriptor) / len(policies),
                timed(lambda here=world: here.rollout(policies), time.perf_counter)
                / timed(lambda here=world: here.rollout(policies, 2), time.perf_counter),
            )
            for _ in range(int(sys.argv[2]))
        ]
        assert (world.rollout(few).grid == grids).all(axis=(1, 2)).mean() > 0.999
        figures[layout] = [median(each) for each in zip(*rounds, strict=True)]
    return figures


def pushblock(folder):
    library = folder / "scalar.so"
    source = Path(__file__).with_name("scalar.c")
    subprocess.run(["cc", "-O3", "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)

    def measured(rounds, **environment):
        command = [sys.executable, __file__, library, str(rounds)]
        return json.loads(subprocess.check_output(command, env=os.environ | environment))

    portable = measured(5, BENCHGATE_PORTABLE="1")
    for layout, (scalar, ours, on_two) in measured(ROUNDS).items():
        figure = f"{ours * 1e6:.2f} µs against {scalar * 1e6:.1f} µs, {scalar / ours:.1f} times"
        yield report(f"a rollout in {layout}", figure, scalar >= 25 * ours)
        yield report("  on two cores", f"{on_two:.2f} times more", on_two >= 1.7)
        yield report("  portably", f"{portable[layout][0] / portable[layout][1]:.1f} times")

    card = folder / "card.json"
    explore = [BIN / "benchgate", "calibrate", "--explore", "--out", card]
    rounds = [(median(f[0] for f in measured(3).values()), once(explore, (3,))) for _ in range(7)]
    fits = sum(o["id"].endswith("/a") for o in json.loads(card.read_text())["outcomes"])
    total = 6 * 13_205 + 12 * (256 + 7) + fits * (4 * 768 + 3)
    ratio = median(total * scalar / cost.cpu for scalar, cost in rounds)
    cpu, memory = median(c.cpu for _, c in rounds), max(c.megabytes for _, c in rounds)
    figure = f"{total:,} rollouts in {cpu:.2f} s, {ratio:.1f} times, {memory:.0f} MB"
    yield report("calibrate --explore", figure, ratio >= 12 and memory < 200)


BENCHMARKS = [pushblock]

if __name__ == "__main__":
    print(json.dumps(rollouts(sys.argv[1])))
