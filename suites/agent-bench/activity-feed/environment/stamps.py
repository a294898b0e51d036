from datetime import datetime


def write_time(moment):
    """The form in which the API shows times: to the second."""
    return moment.isoformat(timespec="seconds")


def read_time(text):
    return datetime.fromisoformat(text)
