"""Keep the values of granted variables out of what an agent says."""

from collections.abc import Iterable

_MARK = "[redacted]"
_KEPT = 1000


def redacted(text: str, values: Iterable[str]) -> str:
    # The longest first, since one may hold another.
    for secret in sorted(filter(None, map(str.strip, values)), key=len, reverse=True):
        text = text.replace(secret, _MARK)
    return text


def redacted_end(stderr: str, values: Iterable[str]) -> str:
    """The end of a stream, which the jail may already have cut in the middle of a secret."""
    values = [value.strip() for value in values]
    if len(stderr.encode()) <= _KEPT:
        return redacted(stderr, values)
    tails = (value[start:] for value in values for start in range(len(value)))
    cut_secret = max(filter(stderr.startswith, tails), key=len, default="")
    end = redacted(stderr.removeprefix(cut_secret), values)[-_KEPT:]
    # Half a word, such as of a URL with a password, would not be known for what it is.
    return end.split(maxsplit=1)[-1] if end.strip() else ""
