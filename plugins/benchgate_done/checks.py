"""Both checks, on text and trees in memory, for suites that use them."""

from ._account import account
from ._answer import read_answer, template
from ._changes import Change, changed_tests
from ._checklist import Item, checklist

__all__ = ["Change", "Item", "account", "changed_tests", "checklist", "read_answer", "template"]
