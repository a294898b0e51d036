"""A gate's `setup`: the command that builds the baseline's own environment, in its clone."""

import os
import site
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

from attrs import frozen

from benchgate import Refused, cli
from benchgate_git import Checkout


@frozen
class Environments:
    """Those that `setup` has built or filled, in the order in which they are searched."""

    folders: tuple[Path, ...] = ()

    @property
    def libraries(self) -> list[Path]:
        """Those that this Python can import from."""
        return [found for folder in self.folders if (found := _libraries(folder)).is_dir()]

    def holds(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self.folders)

    def activated(self, env: dict[str, str]) -> dict[str, str]:
        if not self.folders:
            return env
        programs = [str(folder / "bin") for folder in self.folders]
        path = os.pathsep.join([*programs, env["PATH"]])
        return env | {"PATH": path, "VIRTUAL_ENV": str(self.folders[0])}


def set_up(command: str, clone: Checkout, root: Path) -> Environments:
    """Run it with a new environment active, so that it cannot install into the change's."""
    layer = clone.copy.parent.with_name("environment")
    _layer_over_ours(layer)
    env = Environments((layer,)).activated(clone.environment(root))
    env |= {"UV_PROJECT_ENVIRONMENT": str(root / ".venv"), "BENCHGATE_CHANGE": str(clone.tree)}
    cli.say(f"benchgate: setting up {clone.commit[:10]}: {command}")
    done = subprocess.run(
        command, shell=True, cwd=root, env=os.environ | env, stdin=subprocess.DEVNULL, stdout=2
    )
    if done.returncode:
        raise Refused(
            f"`setup` exited with code {done.returncode} in the clone of {clone.commit[:10]}, "
            "so there is no baseline. Its output is on standard error; mend the command."
        )
    marks = {mark for folder in (root, clone.copy) for mark in folder.glob("*/pyvenv.cfg")}
    return Environments((*sorted(mark.parent for mark in marks), layer))


def _layer_over_ours(folder: Path) -> None:
    """It has our libraries, so only those that differ need installing."""
    has_pip = find_spec("pip") is not None
    venv.create(folder, symlinks=True, with_pip=not has_pip)
    ours = [path for path in sys.path if path in site.getsitepackages() or "-packages" in path]
    lines = (f"import site; site.addsitedir({path!r})\n" for path in ours)
    (_libraries(folder) / "shared.pth").write_text("".join(lines), "utf-8")
    # Or else the next `pip` on PATH would be the one that installs into ours.
    for name in ("pip", "pip3") if has_pip else ():
        (program := folder / "bin" / name).write_text(
            '#!/bin/sh\nexec "${0%/*}/python" -m pip "$@"\n'
        )
        program.chmod(0o755)


def _libraries(folder: Path) -> Path:
    return Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
