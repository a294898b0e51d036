from layers import merge
from plans import apply_plan

DEFAULTS = {
    "ui": {"theme": "light", "features": ["search"]},
    "limits": {"upload_mb": 10, "seats": 3},
}


def settings_for(record):
    settings = merge(DEFAULTS, record.get("settings", {}))
    apply_plan(settings, record["plan"])
    return settings
