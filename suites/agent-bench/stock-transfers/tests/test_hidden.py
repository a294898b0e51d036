from inventory import connect, levels
from movements import receive, transfer


def attempt(*transfers):
    db = connect(["yard", "shop"])
    receive(db, "yard", "nut", 8)
    receive(db, "yard", "pin", 2)
    results = [transfer(db, "yard", target, lines) for target, lines in transfers]
    assert not db.in_transaction
    state = results, levels(db, "yard"), levels(db, "shop")
    db.close()
    return state


def test_unknown_site():
    assert attempt(("attic", [("pin", 1)])) == ([False], {"nut": 8, "pin": 2}, {})


def test_later_line_is_short():
    assert attempt(("shop", [("nut", 5), ("pin", 3)])) == ([False], {"nut": 8, "pin": 2}, {})


def test_refusal_keeps_an_earlier_transfer():
    state = attempt(("shop", [("pin", 2)]), ("shop", [("nut", 5), ("nut", 5)]))
    assert state == ([True, False], {"nut": 8}, {"pin": 2})


def test_success():
    assert attempt(("shop", [("nut", 3)])) == ([True], {"nut": 5, "pin": 2}, {"nut": 3})
