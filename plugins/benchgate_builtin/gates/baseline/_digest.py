"""All that decides a `git:` baseline's answers, by which they are cached."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import filterfalse
from pathlib import Path

from benchgate import digest
from benchgate_builtin.git import git
from benchgate_builtin.project import Version
from benchgate_builtin.runs.identity.files import is_setting, may_be_output, sha256_of
from benchgate_builtin.runs.identity.subject import SubjectSources, declared_files
from benchgate_builtin.runs.scoring.job import RunJob

# A client library reads these by itself, so the subject's code need not name them.
_OF_A_CLIENT = re.compile(r"\w+_(BASE_URL|API_BASE|API_VERSION|ENDPOINT|MODEL)|OLLAMA_HOST")


def digest_of(base: Version, job: RunJob, moved_pins: Iterable[str]) -> str:
    """A replay shows no import, so only answers that were vetted against these pins will do."""
    clone, gate = base.clone, base.gate
    assert clone is not None
    tree = git("rev-parse", f"{clone.commit}^{{tree}}", folder=clone.copy)
    sources = SubjectSources(job, gate.depends, {"setup": gate.setup}, may_resume=False)
    # Such as a model that a variable names. Any other file out there may be its own log.
    named = filterfalse(may_be_output, sources.named())
    outside = [file for file in named if not file.resolve().is_relative_to(clone.copy)]
    files = [*declared_files(gate.depends, base.root), *outside]
    return digest(
        tree,
        [os.path.relpath(base.root, clone.copy), gate.challenger, gate.setup],
        sources.terms,
        sources.variables | _of_clients(),
        *map(sha256_of, files),
        _libraries(clone.tree),
        sorted(moved_pins),
    )


def _of_clients() -> dict[str, str]:
    settings = ((name, value) for name, value in os.environ.items() if is_setting(name, value))
    return {name: value for name, value in settings if _OF_A_CLIENT.fullmatch(name)}


@cache
def _libraries(top: Path) -> str:
    """A digest of Python and all that is installed, but for the project itself."""
    return digest(sys.version, sorted(_installed(top)))


def _installed(top: Path) -> Iterator[str]:
    for entry in sys.path:
        for folder in Path(entry).glob("*.dist-info"):
            origin = folder / "direct_url.json"
            source = origin.read_text("utf-8") if origin.is_file() else ""
            if top.as_uri() in source:
                continue
            record = folder / "RECORD"
            # What comes from a folder or a branch changes without a new version.
            is_loose = source and record.is_file() and not folder.name.startswith("benchgate-")
            yield folder.name + (digest(record.read_bytes()) if is_loose else "")
