import re

RELEASE = re.compile(r"v(\d+\.\d+\.\d+)")


def versions(tags):
    matches = (RELEASE.fullmatch(tag) for tag in tags)
    return [match[1] for match in matches if match]


def latest(tags):
    """Return the newest released version, or None if there is none."""
    return max(versions(tags), default=None)
