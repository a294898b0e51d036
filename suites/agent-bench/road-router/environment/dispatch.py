"""Plan deliveries."""

from itertools import pairwise


def round_trip(router, stops):
    """Return the towns passed in visiting the stops in order and coming back."""
    legs = [router.path(start, end) for start, end in pairwise([*stops, stops[0]])]
    trip = legs[0]
    for leg in legs[1:]:
        trip += leg[1:]
    return trip
