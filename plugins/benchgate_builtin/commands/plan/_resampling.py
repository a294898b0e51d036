"""How likely `beats` is to see a true lead, by resampling the differences between two runs."""

from bisect import bisect_left
from collections import Counter

import numpy as np

from benchgate import Sample
from benchgate.stats import Z

from ._power import POWER

_DRAWS = 400
# Totals are rounded to this many steps of the largest, which keeps the kinds of unit few.
_STEPS = 100
_LEADS = 1000
_MOST_UNITS = 10**9


class Noise:
    """Each unit's difference, taken to go either way alike."""

    def __init__(self, seen: Sample) -> None:
        step = max(map(abs, seen.totals)) / _STEPS or 1
        counts: Counter[tuple[float, int]] = Counter()
        kinds = list(zip(seen.totals, seen.sizes, seen.weights, strict=True))
        for total, size, number in kinds:
            for sign in (1, -1):
                counts[sign * round(total / step) * step, size] += number
        self._sample, self.units = Sample.counted(counts), seen.units
        self._chances = np.array(list(counts.values())) / counts.total()
        squares = sum(total * total * number for total, _, number in kinds)
        self.floor: float = Z * squares**0.5 / seen.rows

    def power(self, units: int, lead: float) -> float:
        """The lead is a steady gain on top of the noise."""
        weights = np.random.default_rng(0).multinomial(units, self._chances, size=_DRAWS)
        # To show that noise + lead is above 0 is to show that noise is above -lead.
        return float(self._sample.shows(-lead, Z, weights, lowest=-1 - lead).mean())

    def smallest_lead(self) -> float | None:
        leads = np.geomspace(1e-4, 1, _LEADS).tolist()
        index = bisect_left(leads, POWER, key=lambda lead: self.power(self.units, lead))
        return leads[index] if index < _LEADS else None

    def units_for(self, lead: float) -> int:
        return bisect_left(range(1, _MOST_UNITS), POWER, key=lambda n: self.power(n, lead)) + 1
