"""The configuration in force: the working tree's, or a commit's that the change cannot edit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from attrs import frozen

from benchgate import BadInput, blamed_on, find_config, plugins
from benchgate.text import some
from benchgate_git import Checkout, checkout, commit_of

from ._config import Config, read_config

policy_option = click.option(
    "--policy-from", metavar="REF", help="Read the configuration and the cases from this commit."
)


@frozen
class Terms:
    config: Config
    # The working tree's folder, in which the change itself runs.
    root: Path
    # With a policy: its name, its commit, and what the working tree would have asked.
    ref: str | None = None
    pinned: Checkout | None = None
    own: Config | None = None

    def config_at(self, past: Checkout) -> Config | None:
        """This project's configuration as another commit has it."""
        then = past.there(self.root / self.config.path.name)
        path = then if then.is_file() else find_config(then.parent, past.copy)
        return read_config(path) if path else None

    def differences(self, part: str) -> tuple[str, ...]:
        """Notes on how the working tree's `gates` or `metrics` differ from those in force."""
        if self.pinned is None:
            return ()
        ours: Mapping[str, Any] = getattr(self.own, part, {})
        theirs: Mapping[str, Any] = getattr(self.config, part)
        names = [name for name in {**theirs, **ours} if ours.get(name) != theirs.get(name)]
        differ = (
            f" The working tree differs in {some(names, 10)}, which has no effect." if names else ""
        )
        return (f"The {part} are those of {self.ref}.{differ}",)


@contextmanager
def terms(path: Path | None, policy_from: str | None) -> Iterator[Terms]:
    if policy_from is None:
        plugins().load_local((config := read_config(path)).path)
        yield Terms(config, config.path.parent)
        return
    with checkout(commit_of(policy_from)) as pinned:
        try:
            with blamed_on(f"at {policy_from}"):
                config = read_config(path and pinned.there(path), pinned.there(Path()), pinned.copy)
                if not config.path.is_relative_to(pinned.copy):
                    raise BadInput(f"{path} is not in the repository")
            plugins().load_local(config.path)
            try:
                own = read_config(path)
            except BadInput:
                own = None
            yield Terms(config, pinned.here(config.path.parent), policy_from, pinned, own)
        except BadInput as error:
            raise BadInput(str(error).replace(f"{pinned.copy}/", f"{policy_from}:")) from None
