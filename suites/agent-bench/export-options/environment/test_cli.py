from cli import resolve


def test_option():
    assert resolve(["--limit", "3"])["limit"] == 3
