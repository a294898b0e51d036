from releases import latest
from updates import notice


def test_latest():
    assert latest(["v9.3.1", "v12.0.0", "v2.40.0"]) == "12.0.0"


def test_update_is_offered():
    assert notice("3.2.8", ["v3.2.11", "v3.2.9"]) == "update available: 3.2.11"


def test_no_downgrade():
    assert notice("0.21.0", ["v0.3.0"]) == "up to date"
    assert notice("0.3.0", ["v0.3.0"]) == "up to date"


def test_other_tags_are_ignored():
    assert notice("1.0.0", ["nightly", "v2.0.0-rc1"]) == "up to date"
