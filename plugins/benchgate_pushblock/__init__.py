"""The pushable-block world, its calibration gate, and a suite that benchmarks fitters on it."""

from typing import TYPE_CHECKING

import lazy_loader

from benchgate import Lazy, hookimpl

if TYPE_CHECKING:
    from ._ends import EndStates as EndStates
    from ._world import World as World

# NumPy loads with the first world, and not with every command.
__getattr__, _, __all__ = lazy_loader.attach(
    __name__, submod_attrs={"_ends": ["EndStates"], "_world": ["World"]}
)


@hookimpl
def benchgate_suites() -> list[Lazy]:
    return [Lazy("pushblock", "._suite:PushBlock")]


@hookimpl
def benchgate_rules() -> list[Lazy]:
    return [Lazy("calibration", "._rule:CalibrationRule")]


@hookimpl
def benchgate_commands() -> list[Lazy]:
    return [
        Lazy("calibrate", "._commands:calibrate_command", "Check the pushblock tasks."),
        Lazy("watch", "._commands:watch_command", "Draw a pushblock rollout."),
    ]
