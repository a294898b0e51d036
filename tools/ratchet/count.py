"""Print one of the counts that this project ratchets: `count.py NAME`."""

import re
import subprocess
import sys
from importlib.metadata import packages_distributions, requires
from pathlib import Path


def suppressions() -> int:
    """Places where the source tells ruff or mypy to look away."""
    sources = (path for folder in ("core", "plugins") for path in Path(folder).rglob("*.py"))
    return sum(len(re.findall(r"# (?:noqa|type: ignore)", path.read_text())) for path in sources)


def core_lines() -> int:
    """The lines of the core's Python."""
    return sum(len(path.read_text().splitlines()) for path in Path("core").rglob("*.py"))


def help_libraries() -> int:
    """Those of our own dependencies that `--help` imports."""
    command = [sys.executable, "-X", "importtime", "-m", "benchgate", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    # Python imports a part of setuptools by itself, before any program starts.
    log = log.partition("| site\n")[2]
    owners = packages_distributions()
    imported = {owner for name in re.findall(r"\| +(\w+)", log) for owner in owners.get(name, ())}
    imported.discard("benchgate")
    return len(imported & {re.split(r"[^\w-]", each)[0] for each in requires("benchgate") or ()})


if __name__ == "__main__":
    counts = {
        "suppressions": suppressions,
        "core-lines": core_lines,
        "help-libraries": help_libraries,
    }
    print(counts[sys.argv[1]]())
