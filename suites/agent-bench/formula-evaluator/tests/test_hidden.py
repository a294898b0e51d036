import pytest
from calculator import evaluate


def test_chains():
    assert evaluate("20 - 5 + 2 - 1") == 16
    assert evaluate("64 / 4 / 2 * 3") == 24


def test_powers():
    assert evaluate("2 ^ 3 ^ 2") == 512
    assert evaluate("-3 ^ 2") == -9
    assert evaluate("2 ^ -1 * 6") == 3


def test_precedence_and_brackets():
    assert evaluate("1 + 2 * (9 - (4 - 1))") == 13


def test_malformed():
    for text in ("", "1 +", "(2", "3 4"):
        with pytest.raises(ValueError, match=r"."):
            evaluate(text)
