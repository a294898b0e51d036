"""Replay a trace of attempts to send."""


def admitted(bucket, times):
    """Return the times at which a message went out."""
    return [now for now in times if bucket.take(now)]
