"""The line that the nightly job posts."""

from search import first_bad


def blame(builds, passes):
    """Describe the history; passes(build) runs the checks on one build."""
    build = first_bad(builds, lambda candidate: not passes(candidate))
    if build is None:
        return "all builds pass"
    return f"first bad build: {build}"
