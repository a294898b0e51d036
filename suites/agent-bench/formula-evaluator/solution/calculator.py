"""Evaluate formulas by precedence climbing."""

import operator
from collections import deque

from lexer import tokens

BINARY = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    "^": (3, operator.pow),
}


def evaluate(text):
    rest = deque(tokens(text))
    value = _expression(rest, 1)
    if rest:
        raise ValueError(f"unexpected {rest[0]}")
    return value


def _expression(rest, floor):
    value = _operand(rest)
    while rest and rest[0] in BINARY and BINARY[rest[0]][0] >= floor:
        symbol = rest.popleft()
        level, apply = BINARY[symbol]
        value = apply(value, _expression(rest, level if symbol == "^" else level + 1))
    return value


def _operand(rest):
    token = rest.popleft() if rest else "end"
    if isinstance(token, float):
        return token
    if token == "-":
        return -_expression(rest, 3)
    if token == "(":
        value = _expression(rest, 1)
        if rest and rest.popleft() == ")":
            return value
    raise ValueError(f"unexpected {token}")
