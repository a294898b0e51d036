def tidy(name):
    return " ".join(name.split())


def lookup_key(name):
    return tidy(name).lower()
