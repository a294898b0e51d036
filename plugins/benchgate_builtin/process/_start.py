"""From a user's command to a running child."""

import os
import shlex
import shutil
from pathlib import Path

from benchgate import BadInput, Spec
from benchgate.text import quoted, words_of

from ._child import Child
from ._family import Family
from ._trees import IS_POSIX

# The seconds that a child gets to end by itself, once its work is done.
GRACE = 5
_SHELL_SYNTAX = {"|", "||", "&&", ">", ">>", "<", "2>&1", "2>/dev/null"}


def split_command(command: str, root: Path, path: str | None = None) -> list[str]:
    """The words of a command whose program exists. Raises `BadInput` otherwise."""
    try:
        argv, words = words_of(command), shlex.split(command, posix=False)
    except ValueError as error:
        raise BadInput(f"cannot split the command {quoted(command)}: {error}") from None
    if not argv:
        raise BadInput("the subject's command is empty")
    if syntax := _SHELL_SYNTAX.intersection(words):
        raise BadInput(
            f"the command runs without a shell, so {min(syntax)!r} would be a plain argument. "
            "Write sh -c '...' for a shell, or quote it."
        )
    is_a_path = "/" in argv[0] or os.sep in argv[0]
    if not (program := shutil.which(str(root / argv[0]) if is_a_path else argv[0], path=path)):
        raise BadInput(f"cannot find the program {quoted(argv[0])}, or it is not executable")
    # Windows would look in our own folder and on our own PATH, and for an .exe alone.
    return argv if IS_POSIX else [str(Path(program).absolute()), *argv[1:]]


def child_of(argv: list[str], spec: Spec, family: Family, *, keep_stderr: bool = False) -> Child:
    env = {**os.environ, **spec.env} if spec.env else None
    child = Child(family.command(argv), spec.root, keep_stderr=keep_stderr, env=env)
    family.add(child.pid)
    return child
