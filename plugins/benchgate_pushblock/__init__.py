"""The pushable-block world, its calibration gate, and a suite that benchmarks fitters on it."""

from typing import TYPE_CHECKING, Any

import click

from benchgate import Rule, Suite, hookimpl

if TYPE_CHECKING:
    from ._ends import EndStates
    from ._world import World

__all__ = ["EndStates", "World"]


def __getattr__(name: str) -> Any:
    """NumPy loads with the first world, and not with every command."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import _world

    return getattr(_world, name)


@hookimpl
def benchgate_suites() -> list[type[Suite]]:
    from ._suite import PushBlock

    return [PushBlock]


@hookimpl
def benchgate_rules() -> list[type[Rule]]:
    from ._rule import CalibrationRule

    return [CalibrationRule]


@hookimpl
def benchgate_commands() -> list[click.Command]:
    from ._commands import calibrate_command, watch_command

    return [calibrate_command, watch_command]
