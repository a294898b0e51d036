"""Short digests, by which cases, settings and files are compared."""

import hashlib
import json

_canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


def digest(*parts: object) -> str:
    """Sixteen hex digits of the SHA-256 of text, bytes, and anything else that JSON can hold.

    Raises `TypeError` or `ValueError` for any other part.
    """
    found = hashlib.sha256()
    for part in parts:
        if isinstance(part, str):
            kind, data = b"s", part.encode(errors="surrogatepass")
        elif isinstance(part, bytes):
            kind, data = b"b", part
        else:
            kind, data = b"j", _canonical(part).encode()
        # With its kind and length, so that ("ab", "c") differs from ("a", "bc").
        found.update(b"%b%d:" % (kind, len(data)))
        found.update(data)
    return found.hexdigest()[:16]
