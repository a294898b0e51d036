from unicodedata import normalize


def tidy(name):
    return " ".join(name.split())


def lookup_key(name):
    return normalize("NFD", normalize("NFD", tidy(name)).casefold())
