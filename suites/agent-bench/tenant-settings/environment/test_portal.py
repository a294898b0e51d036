from portal import Portal


def test_own_theme():
    portal = Portal({"shop": {"plan": "free", "settings": {"ui": {"theme": "dark"}}}})
    assert portal.page("shop")["theme"] == "dark"
