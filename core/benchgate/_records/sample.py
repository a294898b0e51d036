"""Bounded values, summed within units of evidence, and the intervals of their mean."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import compress, repeat
from math import sqrt
from operator import gt, lt, mul, sub
from typing import TYPE_CHECKING, Any, Self

from attrs import frozen

from ..stats import Z, is_shown, last_shown, tango, wilson

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ..stats import Floats


@frozen
class Sample:
    """For each kind of unit: its total D, its size m, and how many such units there are."""

    totals: Sequence[float]
    sizes: Sequence[int]
    weights: Sequence[int]

    @classmethod
    def of(cls, values: Iterable[float], units: Iterable[str] | None) -> Self:
        """`units` names the unit of each value. With None, each is one of its own."""
        if units is None:
            counts = Counter(values)
            return cls(list(counts), [1] * len(counts), list(counts.values()))
        members: defaultdict[str, list[float]] = defaultdict(list)
        for unit, value in zip(units, values, strict=True):
            members[unit].append(value)
        return cls.counted(Counter((sum(each), len(each)) for each in members.values()))

    @classmethod
    def counted(cls, counts: Mapping[tuple[float, int], int]) -> Self:
        """From the number of units with each total and size."""
        totals, sizes = [total for total, _ in counts], [size for _, size in counts]
        return cls(totals, sizes, list(counts.values()))

    @cached_property
    def _sizes(self) -> Counter[int]:
        if len(set(self.sizes)) == 1:
            return Counter({self.sizes[0]: sum(self.weights)})
        sizes: Counter[int] = Counter()
        for size, number in zip(self.sizes, self.weights, strict=True):
            sizes[size] += number
        return sizes

    def _moment(self, power: int) -> int:
        return int(sum(size**power * number for size, number in self._sizes.items()))

    @property
    def units(self) -> int:
        return self._moment(0)

    @property
    def rows(self) -> int:
        return self._moment(1)

    @property
    def mean(self) -> float:
        return float(sum(map(mul, self.totals, self.weights)) / self.rows)

    @cached_property
    def flips(self) -> tuple[int, int]:
        """How many units have a total above 0, and how many below."""
        up = sum(compress(self.weights, map(gt, self.totals, repeat(0))))
        down = sum(compress(self.weights, map(lt, self.totals, repeat(0))))
        return up, down

    @cached_property
    def is_binary(self) -> bool:
        """Whether all units are of one size, and each moved wholly or not at all."""
        return len(self._sizes) == 1 and all(abs(d) in (0, self.sizes[0]) for d in self.totals)

    def unseen_size(self, z: float = Z) -> float:
        """The size to expect of a unit that is not in the sample: max(√(Σm³/Σm), max m / z²)."""
        return max(sqrt(self._moment(3) / self.rows), max(self._sizes) / z**2)

    def is_above(self, bound: float, z: float = Z, copies: float = 1) -> bool:
        """Whether the mean of differences is shown to be above `bound`.

        With `copies`, it is as if each unit had been seen that many times.
        """
        if self.is_binary:
            up, down = self.flips
            return tango(self.units * copies, up * copies, down * copies, z)[0] > bound
        if self._has_too_few(z, copies):
            return False
        return bool(self.shows(bound, z, self._arrays[2] * copies))

    def shows(self, bound: float, z: float, weights: "ArrayLike", lowest: float = -1) -> Any:
        """The test of x = D - bound·m, with these numbers of each kind of unit, or rows of such."""
        totals, sizes, _ = self._arrays
        worst = (bound - lowest) * self.unseen_size(z)
        return is_shown(totals - bound * sizes, worst, z, weights)

    def interval(self, z: float = Z) -> tuple[float, float]:
        """The interval of the mean of differences, which lie from -1 to 1."""
        if self.is_binary:
            return tango(self.units, *self.flips, z)
        return self._lower_end(-1, z), self.upper_end(z)

    def upper_end(self, z: float = Z) -> float:
        """The upper end of `interval`, for half of the work."""
        if self.is_binary:
            return self.interval(z)[1]
        return -self._mirrored(0)._lower_end(-1, z)

    def mean_interval(self, z: float = Z) -> tuple[float, float]:
        """The interval of the mean of values from 0 to 1."""
        if self.is_binary:
            return wilson(self.flips[0], self.units, z)
        return self._lower_end(0, z), 1 - self._mirrored(1)._lower_end(0, z)

    def _mirrored(self, top: int) -> "Sample":
        """Each value v as top - v."""
        tops = map(mul, self.sizes, repeat(top))
        return Sample(list(map(sub, tops, self.totals)), self.sizes, self.weights)

    def _lower_end(self, lowest: float, z: float) -> float:
        if self._has_too_few(z):
            return lowest
        weights = self._arrays[2]
        return last_shown(lambda end: bool(self.shows(end, z, weights, lowest)), lowest, self.mean)

    def _has_too_few(self, z: float, copies: float = 1) -> bool:
        """By Kish's effective number of units, (Σm)² / Σm²."""
        return copies * self.rows**2 / self._moment(2) <= z * z

    @cached_property
    def _arrays(self) -> "tuple[Floats, Floats, Floats]":
        import numpy as np

        totals, sizes, weights = self.totals, self.sizes, self.weights
        return np.array(totals, float), np.array(sizes, float), np.array(weights, float)
