import pytest
from settings import load


def test_off_words():
    for word in ["0", "No", "OFF", "False"]:
        assert load({"APP_ACCESS_LOG": word})["access_log"] is False


def test_on_words():
    for word in ["1", "YES", "on", "True"]:
        assert load({"APP_DEBUG": word})["debug"] is True


def test_other_words_are_refused():
    with pytest.raises(ValueError):  # noqa: PT011
        load({"APP_DEBUG": "perhaps"})


def test_other_types():
    values = load({"APP_PORT": "90", "APP_TIMEOUT": "0.5", "APP_NAME": "off"})
    assert values == {"debug": False, "access_log": True, "port": 90, "timeout": 0.5, "name": "off"}
