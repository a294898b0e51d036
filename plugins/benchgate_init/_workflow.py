"""The GitHub workflow that runs the first gate."""

import json
import os
import re
import shlex
import sys
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import yaml

from benchgate import Job, Source
from benchgate_builtin.runs import endpoints_of

from ._clients import keys_of_clients
from ._repository import Repository, origin_of

PLACEHOLDER = "OWNER/benchgate@main"
_ON_GITHUB = re.compile(r"\bgithub\.com[:/]([\w.-]+/[\w.-]+?)(\.git)?/?$")
_START = """\
name: gate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read
  pull-requests: write # for the comment

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "{version}"
"""


def workflow(repository: Repository, job: Job, action: str) -> str:
    folder = Path.cwd().relative_to(repository.top)
    install = _install_command(repository.top, folder)
    lines = [f"- run: {_scalar(install)}"] if install else []
    note = " # put the owner of your copy of benchgate here" if action == PLACEHOLDER else ""
    lines.append(f"- uses: {action}{note}")
    if install:
        lines.append("  if: ${{ !cancelled() }} # so that a failed install leaves no earlier pass")
    lines += ["  with:", "    waiver-label: relabelled"]
    if folder != Path():
        lines.append(f"    working-directory: {_scalar(folder.as_posix())}")
    if secrets := secrets_of(job):
        lines += ["  env:", *(f"    {name}: ${{{{ secrets.{name} }}}}" for name in secrets)]
    start = _START.format(version="{}.{}".format(*sys.version_info))
    return start + "".join(f"      {line}\n" for line in lines)


def secrets_of(job: Job) -> list[str]:
    """The variables by which its subject and its judges reach their models."""
    names = keys_of_clients(job)
    for endpoint in endpoints_of(job):
        if endpoint.key_variable:
            names.append(endpoint.key_variable)
        elif not endpoint.address:
            names.append("OPENAI_API_KEY")
        if not endpoint.address and os.environ.get("OPENAI_BASE_URL"):
            names.append("OPENAI_BASE_URL")
    return list(dict.fromkeys(names))


def own_address() -> str:
    """`OWNER/NAME@REF` of the repository that this benchgate was installed from, if on GitHub."""
    source = json.loads(distribution("benchgate").read_text("direct_url.json") or "{}")
    url = source.get("url", "")
    if "dir_info" in source:
        url = origin_of(Path(url2pathname(urlsplit(url).path)))
    found = _ON_GITHUB.search(url)
    commit = source.get("vcs_info", {}).get("commit_id", "main")
    return f"{found[1]}@{commit}" if found else PLACEHOLDER


def _install_command(top: Path, folder: Path) -> str | None:
    """For the nearest requirements, from the gate's folder up."""
    for place in (folder, *folder.parents):
        if (top / place / "requirements.txt").is_file():
            return f"pip install -r {shlex.quote((place / 'requirements.txt').as_posix())}"
        if _is_a_package(top / place):
            return f"pip install -e {shlex.quote(f'./{place.as_posix()}' if place.name else '.')}"
    return None


def _is_a_package(folder: Path) -> bool:
    """A pyproject.toml may only configure tools."""
    project = folder / "pyproject.toml"
    tables = Source(project).toml if project.is_file() else {}
    return "project" in tables or "build-system" in tables or (folder / "setup.py").is_file()


def _scalar(text: str) -> str:
    """As YAML reads it back."""
    document: str = yaml.safe_dump(text, width=sys.maxsize)
    return document.partition("\n")[0]
