"""What a program that is installed outside the system needs to see in a jail."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from attrs import frozen

from ._jail import PATH

# Of an installation, what programs need. Settings and credentials often lie beside these.
_PARTS = ("bin", "lib", "lib32", "lib64", "libexec", "include", "pkg", "src", "conf", "*-linux-*")
_SINGLE_FILES = ("VERSION", "go.env", "release")


@frozen
class Toolchain:
    """The programs that a task requires: what to show of them, and what the jail's PATH is then."""

    files: tuple[Path, ...]
    path: str
    lacking: tuple[str, ...]


def toolchain_for(names: Iterable[str], granted: Iterable[Path]) -> Toolchain:
    """Each is the system's; or else the one on our own PATH, or in a granted folder."""
    places = [os.environ.get("PATH", ""), *(f"{each}{os.pathsep}{each}/bin" for each in granted)]
    files, folders, lacking = [], [], []
    for name in names:
        if shutil.which(name, path=PATH):
            continue
        if (found := shutil.which(name, path=os.pathsep.join(places))) is None:
            lacking.append(name)
            continue
        program = Path(found).absolute()
        # A link is shown as a copy, which would not find the files beside the real one.
        real = program.resolve()
        folders.append(str((real if real.name == program.name else program).parent))
        files += [program, *environment_of(program), *_installation(real)]
    return Toolchain(tuple(files), os.pathsep.join([PATH, *folders]), tuple(lacking))


def _installation(program: Path) -> list[Path]:
    prefix = program.parent.parent
    shared = (Path.home() / ".local", Path.cwd(), Path(tempfile.gettempdir()))
    # Where it is one of many things, as in a home folder or the project, it stands alone.
    if program.parent.name != "bin" or any(place.is_relative_to(prefix) for place in shared):
        return [program]
    patterns = (*_PARTS, *_SINGLE_FILES, f"share/{program.name}*")
    return [part for pattern in patterns for part in prefix.glob(pattern)]


def environment_of(program: Path) -> list[Path]:
    """The virtual environment that a program or its interpreter is in, with that one's Python."""
    for file in (program, program.resolve(), *_interpreter_of(program)):
        venv = file.parent.parent
        if (venv / "pyvenv.cfg").is_file():
            return [venv, *_pythons_behind(venv / "bin" / "python")]
    return []


def _interpreter_of(script: Path) -> Iterator[Path]:
    with suppress(OSError), script.open("rb") as file:
        if (line := file.readline(4096)).startswith(b"#!/"):
            yield Path(os.fsdecode(line[2:].split()[0]))


def _pythons_behind(link: Path) -> Iterator[Path]:
    """Each step of the way from an environment's `python` to the real one, and its library."""
    for _ in range(10):
        if not link.is_symlink():
            break
        link = Path(os.path.normpath(link.parent / link.readlink()))
        for prefix in dict.fromkeys((link.parent.parent, link.resolve().parent.parent)):
            if prefix != Path("/") and any(prefix.glob("lib/python3*/os.py")):
                yield from (prefix / part for part in ("bin", "lib") if (prefix / part).exists())
        yield link


def editable_sources(files: Iterable[Path]) -> list[str]:
    """The folders from which an environment among these imports, and which are outside it."""
    records = (
        r for each in files for r in each.glob("lib/*/site-packages/*.dist-info/direct_url.json")
    )
    origins = (json.loads(record.read_bytes()) for record in records)
    return [
        unquote(urlsplit(o["url"]).path) for o in origins if o.get("dir_info", {}).get("editable")
    ]
