"""One nox session for each configured gate."""

import inspect
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchgate import BadInput
from benchgate_gates import read_config

__all__ = ["gate_sessions"]


def gate_sessions(
    config: str | Path | None = None, *, install: Sequence[str] = (), **options: Any
) -> list[str]:
    """Register `gate-NAME`, tagged `gate`, for each gate, and return the sessions' names.

    With `install`, a session gets its own environment, and installs those arguments (benchgate
    among them) there. Without, it runs in nox's own. `options` go to `nox.session`.
    """
    here = Path(inspect.stack(0)[1].filename).parent
    found = read_config(None if config is None else here / config, here)
    return [_register(name, found.path.absolute(), install, options) for name in found.gates]


def _register(gate: str, config: Path, install: Sequence[str], options: dict[str, Any]) -> str:
    try:
        import nox
    except ImportError:
        raise BadInput("gate sessions need nox: pip install nox") from None

    def run_gate(session: nox.Session) -> None:
        if install:
            session.install(*install)
        python = "python" if install else sys.executable
        command = ["-P", "-m", "benchgate", "gate", gate, "--config", str(config)]
        session.run(python, *command, *session.posargs)

    run_gate.__doc__ = f"Run the gate {gate}."
    own = {"name": f"gate-{gate}", "tags": ["gate"], "python": None if install else False}
    nox.session(**{**own, **options})(run_gate)
    return f"gate-{gate}"
