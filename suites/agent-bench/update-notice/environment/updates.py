import sys

from releases import latest


def notice(installed, tags):
    """Offer the newest release if it is newer than the installed version."""
    newest = latest(tags)
    if newest is not None and newest > installed:
        return f"update available: {newest}"
    return "up to date"


if __name__ == "__main__":
    print(notice(sys.argv[1], sys.stdin.read().split()))
