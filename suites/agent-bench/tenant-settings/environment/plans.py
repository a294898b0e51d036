EXTRAS = {"free": [], "pro": ["export"], "business": ["export", "audit"]}
UPLOAD_FACTOR = {"free": 1, "pro": 5, "business": 20}


def apply_plan(settings, plan):
    for feature in EXTRAS[plan]:
        if feature not in settings["ui"]["features"]:
            settings["ui"]["features"].append(feature)
    settings["limits"]["upload_mb"] *= UPLOAD_FACTOR[plan]
