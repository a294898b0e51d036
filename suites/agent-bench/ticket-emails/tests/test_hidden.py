import pytest
from emails import acknowledgement
from merge import MissingField, fill


def test_values_are_literal():
    assert fill("{a}, {b}", {"a": "{b}", "b": "{a}"}) == "{b}, {a}"


def test_message_with_code():
    mail = acknowledgement(4, "Help", r"print({total}) \1", "api")
    assert mail["body"] == "Our api team has your message:\n\n" + r"print({total}) \1"


def test_other_braces_and_repeats():
    assert fill("{ {n} {} {n}", {"n": 0}) == "{ 0 {} 0"


def test_missing_value():
    with pytest.raises(MissingField):
        fill("{a} {c}", {"a": 1})
