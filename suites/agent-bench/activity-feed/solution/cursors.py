from base64 import urlsafe_b64decode, urlsafe_b64encode

from stamps import read_time


def encode(event):
    return urlsafe_b64encode(f"{event.at.isoformat()} {event.id}".encode()).decode()


def decode(cursor):
    at, event_id = urlsafe_b64decode(cursor).decode().split()
    return read_time(at), int(event_id)
