"""Whether a command runs a commit's own code, and not the change's."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from benchgate import Refused
from benchgate.text import words_of
from benchgate_builtin.git import Checkout, is_environment
from benchgate_builtin.runs import files_in

_INTERPRETERS = {
    *("sh", "bash", "zsh", "node", "npx", "tsx", "deno", "bun", "ruby", "perl", "php", "lua"),
    *("java", "go", "cargo", "uv", "poetry", "Rscript", "julia", "awk", "jq"),
}
# Each runs what this file of the project's tells it to.
_RUNNERS = {"make": "Makefile", **dict.fromkeys(("npm", "pnpm", "yarn"), "package.json")}
_SCRIPTS = {".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".R", ".jl"}
_COMMENT = re.compile(r"(?m)(^|\s)#.*")
# With these, Python heeds no variable, and so imports an installed project from the change.
_IGNORES_VARIABLES = re.compile(r"-[BbdOPqsSuvx]*[IE][A-Za-z]*")


def committed_command(
    line: str, clone: Checkout, root: Path, path: str, *, is_jailed: bool
) -> str | None:
    """The command, with its program found on the baseline's own `path`.

    None unless the commit holds its code. Raises `Refused` if a script of it is in no commit.
    """
    first, *arguments = words_of(line) or [""]
    found = shutil.which(first if Path(first).name == first else str(root / first), path=path)
    if found is None:
        return None
    program = Path(found)
    name = re.sub(r"(?i)\.(exe|cmd)$", "", program.name)
    named = [file for word in arguments for file in files_in(word, root)]
    is_python = "python" in program.name
    if is_python:
        _require_variables_heeded(arguments)
    for script in _scripts(program, named, clone, root):
        if not clone.holds(script) and not _is_installed(script, clone):
            raise Refused(
                f"{script.resolve()} is outside the repository, so both sides would run the same "
                "script.",
                advice="Commit it.",
            )
    if clone.holds(program):
        return shlex.join([str(program), *arguments])
    if any(_is_absent_script(word, root) for word in arguments[:1]):
        return None
    if name in _RUNNERS and clone.holds(root / _RUNNERS[name]):
        return line
    # Outside a jail, the imports of Python and of its scripts are redirected.
    if not is_jailed and (is_python or _starts_with(program, b"python")):
        return line
    # Any other program may have been built from the change, whatever files it is given.
    is_the_systems = str(program.parent) in os.defpath.split(os.pathsep)
    is_tool = is_python or is_the_systems or name in _INTERPRETERS
    return line if is_tool and any(map(clone.holds, named)) else None


def _scripts(program: Path, named: list[Path], clone: Checkout, root: Path) -> Iterator[Path]:
    """The scripts that a command names, and those that its shell scripts name."""
    is_committed = clone.holds(program)
    if _starts_with(program, b"python") and not is_committed:
        yield program
    if is_committed:
        named = [*named, program]
    for file in named:
        if file.resolve().suffix in _SCRIPTS or _starts_with(file, b""):
            yield file
        if clone.holds(file) and (file.suffix == ".sh" or _starts_with(file, b"sh")):
            code = _COMMENT.sub("", file.read_text("utf-8", "replace"))
            yield from (inner for inner in files_in(code, root) if inner.suffix in _SCRIPTS)


def _is_absent_script(word: str, root: Path) -> bool:
    return Path(word).suffix in _SCRIPTS and " " not in word and not files_in(word, root)


def _is_installed(script: Path, clone: Checkout) -> bool:
    """Whether a script is the system's or an environment's, and so shared like a library."""
    folders = script.resolve().parents
    prefixes = {Path(prefix).resolve() for prefix in ("/usr", "/etc", sys.prefix, sys.base_prefix)}
    is_system = not prefixes.isdisjoint(folders) and clone.tree not in folders
    return is_system or any(map(is_environment, folders)) or "site-packages" in script.parts


def _starts_with(file: Path, interpreter: bytes) -> bool:
    """Whether the file's first line is a `#!` that names this interpreter."""
    with file.open("rb") as opened:
        start = opened.readline(200)
    return start.startswith(b"#!") and interpreter in start


def _require_variables_heeded(arguments: list[str]) -> None:
    for option in takewhile(lambda word: word.startswith("-"), arguments):
        if _IGNORES_VARIABLES.fullmatch(option):
            raise Refused(
                f"with {option}, the baseline's Python could import the change's code.",
                advice="Drop it.",
            )
