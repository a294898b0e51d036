"""The fixture `benchgate_gate`. pytest always loads this, so benchgate waits until it is used."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from benchgate import Verdict


@pytest.fixture
def benchgate_gate() -> Callable[..., "Verdict"]:
    """Run both sides, and fail the test with the whole verdict unless it is a pass."""
    from ._gate import gate

    return gate
