"""Settings, each of which APP_<NAME> in the environment can override.

A value takes the type of its default. A switch is on for 1, true, yes or on, and off for
0, false, no or off, in any case. A value that does not fit its type raises ValueError.
"""

DEFAULTS = {"debug": False, "access_log": True, "port": 8000, "timeout": 2.5, "name": "shop"}


def convert(text, default):
    text = text.strip()
    if isinstance(default, bool):
        if text.lower() in {"1", "true", "yes", "on"}:
            return True
        if text.lower() in {"0", "false", "no", "off"}:
            return False
        raise ValueError(f"not a switch value: {text!r}")
    return type(default)(text)


def load(environ):
    values = dict(DEFAULTS)
    for name, default in DEFAULTS.items():
        key = f"APP_{name.upper()}"
        if key in environ:
            values[name] = convert(environ[key], default)
    return values
