from portal import Portal


def test_tenants_are_independent():
    big = {"plan": "business", "settings": {"ui": {"theme": "blue"}}}
    portal = Portal({"big": big, "small": {"plan": "free"}})
    assert portal.page("big")["features"] == ["audit", "export", "search"]
    assert portal.page("small") == {"theme": "light", "features": ["search"], "upload_mb": 10}


def test_pages_are_repeatable():
    portal = Portal({"a": {"plan": "pro"}})
    assert [portal.page("a")["upload_mb"] for _ in range(3)] == [50, 50, 50]


def test_record_is_left_alone():
    record = {"plan": "business", "settings": {"ui": {"features": ["chat"]}}}
    portal = Portal({"a": record})
    portal.page("a")
    assert record["settings"] == {"ui": {"features": ["chat"]}}


def test_plan_change_takes_effect():
    record = {"plan": "pro", "settings": {"limits": {"upload_mb": 2}}}
    portal = Portal({"a": record})
    assert portal.page("a")["upload_mb"] == 10
    portal.records["a"]["plan"] = "free"
    assert portal.page("a") == {"theme": "light", "features": ["search"], "upload_mb": 2}
