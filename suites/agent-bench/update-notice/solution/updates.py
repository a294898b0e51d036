import sys

from releases import latest, version_key


def notice(installed, tags):
    """Offer the newest release if it is newer than the installed version."""
    newest = latest(tags)
    if newest is not None and version_key(newest) > version_key(installed):
        return f"update available: {newest}"
    return "up to date"


if __name__ == "__main__":
    print(notice(sys.argv[1], sys.stdin.read().split()))
