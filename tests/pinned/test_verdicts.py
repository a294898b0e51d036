import pytest

from pinned.record import RECORDED, verdicts


@pytest.mark.slow
def test_the_verdicts_are_those_that_were_recorded(shared):
    assert verdicts(shared) == RECORDED.read_text("utf-8").splitlines()
