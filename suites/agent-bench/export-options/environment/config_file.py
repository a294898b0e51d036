import tomllib
from pathlib import Path

DEFAULTS = {"format": "csv", "limit": 100, "compress": False, "header": True}


def read_config(path):
    if path is None:
        return {}
    values = tomllib.loads(Path(path).read_text(encoding="utf-8"))
    unknown = sorted(values.keys() - DEFAULTS.keys())
    if unknown:
        raise ValueError(f"unknown setting: {unknown[0]}")
    return values
