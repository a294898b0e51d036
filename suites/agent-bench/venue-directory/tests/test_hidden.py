import pytest
from directory import Directory, Duplicate


def test_either_encoding_is_found():
    venues = Directory()
    venues.add("Bu\u0308hne 3", 80)
    assert venues.find("B\u00dcHNE 3") == {"name": "Bu\u0308hne 3", "seats": 80}


def test_duplicate_is_refused():
    venues = Directory()
    venues.add("La Vi\u00f1a", 20)
    with pytest.raises(Duplicate):
        venues.add("La Vin\u0303a", 25)


def test_caseless_matching():
    venues = Directory()
    venues.add("Gro\u00dfer Saal", 500)
    assert venues.find("GROSSER SAAL") is not None


def test_accents_matter():
    venues = Directory()
    venues.add("Ros\u00e9 Bar", 10)
    venues.add("Rose Bar", 12)
    assert len(venues) == 2
