"""Split a formula into numbers and symbols."""

import re


def tokens(text):
    found = []
    for number, symbol in re.findall(r"(\d+(?:\.\d+)?)|(\S)", text):
        if symbol and symbol not in "+-*/^()":
            raise ValueError(f"unexpected {symbol}")
        found.append(symbol or float(number))
    return found
