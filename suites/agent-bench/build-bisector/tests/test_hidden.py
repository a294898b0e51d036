from report import blame
from search import first_bad


def test_every_position_is_found():
    for size in range(1, 14):
        for bad in range(size):
            assert first_bad(list(range(size)), lambda n, bad=bad: n >= bad) == bad


def test_nothing_to_blame():
    assert blame([], lambda build: False) == "all builds pass"
    assert blame([7, 8, 9], lambda build: True) == "all builds pass"


def test_few_checks_are_run():
    checked = []

    def passes(build):
        checked.append(build)
        return build < 3000

    assert blame(list(range(4096)), passes) == "first bad build: 3000"
    assert len(checked) <= 26
