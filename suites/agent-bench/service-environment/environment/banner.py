import os

from settings import load


def banner(environ):
    values = load(environ)
    mode = "debug" if values["debug"] else "production"
    return f"{values['name']} on port {values['port']} ({mode})"


if __name__ == "__main__":
    print(banner(os.environ))
