"""The built-in fitters. Each takes the registration first, and then what any fitter gets."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ._registration import Registration
from ._streams import Policies, advance, either_side, normal
from ._world import WEIGHTS

Scorer = Callable[[Policies], NDArray[np.float64]]
_BATCH = 1024


def es(
    plan: Registration,
    score: Scorer,
    random: np.random.Generator,
    budget: int,
    *,
    shaped: bool = False,
) -> Policies:
    """An antithetic evolution strategy from zero weights, on one schedule for any budget."""
    half, weights = plan.es_directions, np.zeros(WEIGHTS, np.float32)
    for step in range(budget // (2 * half)):
        alpha, sigma = (
            first * (last / first) ** (step / plan.es_horizon)
            for first, last in (plan.es_alpha, plan.es_sigma)
        )
        directions = normal(random, half)
        fitness = score(either_side(weights, sigma, directions))
        gains = fitness[:half] - fitness[half:]
        if shaped:
            gains *= plan.shaped_gain / (gains.std() + 1e-9)
        advance(weights, alpha / (2 * half * sigma) * gains, directions)
    return weights


def es_shaped(
    plan: Registration, score: Scorer, random: np.random.Generator, budget: int
) -> Policies:
    return es(plan, score, random, budget, shaped=True)


def random_search(
    plan: Registration, score: Scorer, random: np.random.Generator, budget: int
) -> Policies:
    """The first best of `budget` random policies."""
    best, best_fitness = np.zeros(WEIGHTS, np.float32), -np.inf
    for done in range(0, budget, _BATCH):
        policies = plan.policy_sigma * normal(random, min(_BATCH, budget - done))
        if (fitness := score(policies)).max() > best_fitness:
            best, best_fitness = policies[fitness.argmax()], fitness.max()
    return best
