from base64 import urlsafe_b64decode, urlsafe_b64encode

from stamps import read_time, write_time


def encode(event):
    return urlsafe_b64encode(write_time(event.at).encode()).decode()


def decode(cursor):
    return read_time(urlsafe_b64decode(cursor).decode())
