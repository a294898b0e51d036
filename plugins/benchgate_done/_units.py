"""What a test file is taken apart into."""

from collections.abc import Callable

from attrs import frozen

# A file of the project as it is now, by its path; None if there is none.
Read = Callable[[str], bytes | None]


class Unparsable(Exception):
    """The file falls back to its assertion lines."""


@frozen
class Unit:
    """A test, or something that tests rely on: a fixture, a helper or a setting."""

    # The classes or groups around it, then its own name. Empty for a whole file.
    name: tuple[str, ...]
    # Equal for two units that differ only in layout and comments.
    shape: str
    source: str
    is_test: bool = True
    # It acts on tests that do not name it, so adding one is a change too.
    ambient: bool = False
    # The conventions by which a runner would find it where it is. Moving must lose none.
    found_by: frozenset[str] = frozenset()
    # What its language calls the file, beside its name.
    module: str = ""
