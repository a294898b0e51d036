"""Calls through a breaker."""


class OpenError(Exception):
    pass


def call(breaker, now, action):
    if not breaker.allows(now):
        raise OpenError
    try:
        result = action()
    except OSError:
        breaker.failed(now)
        raise
    breaker.succeeded()
    return result
