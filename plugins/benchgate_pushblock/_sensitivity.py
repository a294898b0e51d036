"""Stage 1: does changing one action change where the blocks end?"""

from itertools import islice

import numpy as np

from ._ends import AREAS
from ._layouts import ACTIONS, TICKS, kind_of, lcg
from ._registration import Registration
from ._statistics import Sensitivity
from ._world import World


def sensitivity(plan: Registration, layout: str, seed: int) -> Sensitivity:
    draws = lcg(
        plan.lcg_base
        + plan.lcg_layout_step * kind_of(layout)
        + plan.lcg_variant_step * plan.variant
        + plan.lcg_seed_step * seed
    )
    pairs = np.empty((2, plan.pairs, TICKS), np.uint8)
    for pair in range(plan.pairs):
        pairs[:, pair] = actions = [draw % ACTIONS for draw in islice(draws, TICKS)]
        tick = next(draws) % TICKS
        pairs[1, pair, tick] = next(d % ACTIONS for d in draws if d % ACTIONS != actions[tick])

    def differing(push: bool, blocks: int) -> int:
        world = World(layout, plan.variant, push, blocks)
        one, other = (world.play(half).features[:, :AREAS] for half in pairs)
        return int((one != other).any(axis=1).sum())

    counts = differing(True, plan.blocks), differing(False, plan.blocks), differing(False, 0)
    return Sensitivity(plan.pairs, *counts)
