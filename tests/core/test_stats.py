import random
from math import comb, sqrt

import pytest
from hypothesis import given, strategies as st
from scipy import optimize, stats

from benchgate import judge
from benchgate.stats import tango, wilson
from benchgate_builtin.rules.sequential import ever_above_zero
from helpers import flips

tables = st.integers(1, 2000).flatmap(
    lambda n: st.integers(0, n).flatmap(
        lambda gained: st.tuples(st.just(n), st.just(gained), st.integers(0, n - gained))
    )
)


@pytest.mark.parametrize(
    ("table", "published", "digits"),
    [
        ((161, 6, 16), (-0.1240, -0.0054), 4),
        ((21, 1, 7), (-0.517, -0.026), 3),
        ((32, 9, 3), (-0.027, 0.390), 3),
    ],
)
def test_tango_gives_the_published_intervals(table, published, digits):
    assert tuple(round(bound, digits) for bound in tango(*table)) == published


@given(tables)
def test_tango_holds_the_estimate_and_never_has_zero_width(table):
    cases, gained, lost = table
    low, high = tango(*table)
    assert -1 <= low <= (gained - lost) / cases <= high <= 1
    assert high - low > 1 / (cases + 4)


@pytest.mark.parametrize("table", [(50, 9, 2), (500, 53, 25), (12, 1, 3)])
def test_tango_agrees_with_a_numerical_fit(table):
    cases, gained, lost = table
    low, _ = tango(*table)

    def misfit(loss):
        chances = [loss + low, loss, 1 - 2 * loss - low]
        return -stats.multinomial.logpmf([gained, lost, cases - gained - lost], cases, chances)

    bounds = (max(0, -low) + 1e-9, (1 - low) / 2 - 1e-9)
    loss = optimize.minimize_scalar(misfit, bounds=bounds, options={"xatol": 1e-12}).x
    score = (gained - lost - cases * low) / sqrt(cases * (2 * loss + low * (1 - low)))
    assert score == pytest.approx(stats.norm.ppf(0.975), abs=1e-5)


@given(tables)
def test_wilson_agrees_with_scipy(table):
    cases, passed, _ = table
    expected = stats.binomtest(passed, cases).proportion_ci(method="wilson")
    assert wilson(passed, cases) == pytest.approx(tuple(expected), abs=1e-12)


def passing_tables(cases, counts_only=False):
    """For each number of flips, the ways in which they give a pass. More gains never hurt."""
    ways = []
    for flipped in range(cases + 1):
        gained = flipped
        while gained >= 0 and judge(
            *flips(cases, gained, flipped - gained), counts_only=counts_only
        ):
            gained -= 1
        ways.append(sum(comb(flipped, g) for g in range(gained + 1, flipped + 1)))
    return ways


def chance(ways, flip):
    cases = len(ways) - 1
    return sum(
        comb(cases, k) * (flip / 2) ** k * (1 - flip) ** (cases - k) * ways[k]
        for k in range(cases + 1)
    )


@pytest.mark.parametrize("cases", [10, 20, 41])
def test_equal_systems_rarely_pass_beats(cases):
    ways = passing_tables(cases)
    assert 0.01 < max(chance(ways, flip / 100) for flip in range(1, 91)) <= 0.035


def test_counting_alone_passes_equal_systems_often():
    assert round(chance(passing_tables(41, counts_only=True), 0.2), 2) == 0.43


@pytest.mark.parametrize("scale", [0.5, 1, 4])
def test_the_sequential_test_stops_when_the_gamblers_wealth_says_so(scale):
    """Their mean wealth after n wins is the mean of (1 + stake) ** n: 56 at 8, and 101 at 9."""
    assert not ever_above_zero([scale] * 8, -scale)
    assert ever_above_zero([scale] * 9, -scale)
    assert not ever_above_zero([-scale] * 100 + [0] * 100, -scale)


def test_the_sequential_test_rarely_stops_on_noise():
    chance = random.Random(0)
    runs = (chance.choices([-1, 1], k=200) for _ in range(400))
    assert 0 < sum(ever_above_zero(values, -1, level=0.05) for values in runs) <= 20
