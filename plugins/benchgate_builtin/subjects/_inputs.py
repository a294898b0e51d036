"""A case's input, for a subject that takes only JSON."""

import json
from typing import Any

from benchgate import FatalError


def as_json(given: Any, kind: str) -> str:
    """Raises `FatalError` for an input such as bytes, since the other cases will have the like."""
    try:
        return json.dumps(given)
    except TypeError as error:
        raise FatalError(
            f"{kind} cannot be sent this suite's inputs ({error}). A Python subject takes any "
            "input, and cmd: takes bytes too."
        ) from None
