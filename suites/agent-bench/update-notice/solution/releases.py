import re

RELEASE = re.compile(r"v(\d+\.\d+\.\d+)")


def versions(tags):
    matches = (RELEASE.fullmatch(tag) for tag in tags)
    return [match[1] for match in matches if match]


def version_key(version):
    return tuple(int(part) for part in version.split("."))


def latest(tags):
    """Return the newest released version, or None if there is none."""
    return max(versions(tags), key=version_key, default=None)
