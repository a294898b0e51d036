DEFAULTS = {"bio": "No bio yet", "newsletter": True, "daily_limit": 20, "topics": ["news"]}


def clean(payload):
    """Return the changes that a payload asks for. Unknown fields are ignored."""
    changes = {}
    for name, default in DEFAULTS.items():
        if name not in payload:
            continue
        value = payload[name]
        if value is not None and type(value) is not type(default):
            raise ValueError(f"wrong type for {name}")
        changes[name] = value
    return changes
