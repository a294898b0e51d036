from urllib.parse import urlencode

BASE = "https://example.com"


def build_url(path, params):
    """Build a link. A list gives one parameter for each item, and None is left out."""
    pairs = []
    for name, value in params.items():
        if value is None:
            continue
        values = value if isinstance(value, list) else [value]
        pairs.extend((name, item) for item in values)
    query = urlencode(pairs)
    return f"{BASE}{path}?{query}" if query else f"{BASE}{path}"
