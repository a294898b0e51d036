"""Feed the printer."""


def drain(spool):
    """Print everything that waits and return the names in the order printed."""
    names = []
    while len(spool):
        names.append(spool.take().name)
    return names
