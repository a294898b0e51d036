"""Work out a run's identity before it starts."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from attrs import frozen

from benchgate import BadInput, Definition, digest
from benchgate._importing import is_stale
from benchgate_builtin.git import edited_files, git, untracked_files

from .identity.files import ABSENT, SCRIPTS, content_of, key_of, sha256_of
from .identity.record import REPOSITORY, SCORER, SUBJECT, Identity
from .identity.subject import SubjectSources
from .plan import Plan


@frozen
class Fingerprint:
    """What a run is made of. `out` is its own scorecard, which is no part of it."""

    plan: Plan
    definition: Definition
    subject: str
    sources: SubjectSources
    commit: str | None
    is_dirty: bool
    out: Path | None

    @cached_property
    def named(self) -> list[Path]:
        """The files that the subject names."""
        return self.sources.named()

    def identity(self) -> Identity:
        terms = self._terms() | {SUBJECT: digest(self.subject, *self.sources.terms)}
        terms["suite's code or conditions"] = digest(dict(self.definition.conditions))
        contents = self._contents(self.named).items()
        present = {name: content for name, content in contents if content != ABSENT}
        named = {SUBJECT: present | self.sources.variables}
        if self.plan.scorer.files:
            named[SCORER] = self.plan.scorer.files
        # The repository stands for whatever a program imports.
        if self.commit:
            terms[REPOSITORY] = digest(self.commit)
            named[REPOSITORY] = self._contents(self._uncommitted_files()) if self.is_dirty else {}
        return Identity(terms, named)

    def as_format_1(self) -> Identity:
        """As a journal or a scorecard of format 1 has it, with each part in one digest."""
        made_of = [*map(sha256_of, self.sources.code), *self.sources.terms]
        terms = self._terms() | {SUBJECT: digest(self.subject, *made_of)}
        if self.commit:
            edits = self._uncommitted_edits() if self.is_dirty else []
            terms[REPOSITORY] = digest(self.commit, *edits)
        return Identity(terms)

    def remove_stale_bytecode(self) -> None:
        """Any Python that the subject starts must run the code that is recorded."""
        for source in self.named:
            if source.suffix == ".py":
                for bytecode in source.parent.glob(f"__pycache__/{source.stem}.*.pyc"):
                    if is_stale(bytecode, source):
                        with suppress(OSError):
                            bytecode.unlink()

    def _contents(self, files: Iterable[Path]) -> dict[str, str]:
        root = self.sources.root
        names = (key_of(file, root) for file in files if file.resolve() != self.out)
        return {name: content_of(name, root) for name in names}

    def _terms(self) -> dict[str, str]:
        plan = self.plan
        cases = "\n".join(
            f"{case.id!r} {content} {case.group!r} {case.must_pass}"
            for case, content in zip(plan.cases, plan.digests, strict=True)
        )
        settings = digest(plan.suite.name, self.definition.digest, plan.repeats)
        return {"cases": digest(cases), "settings": settings}

    def _untracked_scripts(self) -> list[Path]:
        """Python's are found by following imports, which is not done for other languages."""
        return untracked_files(self.sources.root, SCRIPTS - {".py"})

    def _uncommitted_files(self) -> list[Path]:
        try:
            return [*edited_files(self.sources.root), *self._untracked_scripts()]
        except BadInput:
            # What cannot be seen must not be taken for the same.
            return [self.sources.root / os.urandom(8).hex()]

    def _uncommitted_edits(self) -> list[bytes | None]:
        """The uncommitted files, as format 1 digests them."""
        root, paths = self.sources.root, [":/"]
        if self.out and self.out.is_relative_to(root.resolve()):
            paths.append(f":(exclude,literal){self.out}")
        try:
            edits = git("diff", "--no-ext-diff", "--full-index", "HEAD", "--", *paths, folder=root)
            scripts = self._untracked_scripts()
        except BadInput:
            return [os.urandom(16)]
        if not edits and not scripts:
            return []
        return [edits, *map(sha256_of, scripts)]
