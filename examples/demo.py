"""A pass, a fail and a refusal, each computed now. Run it from the repository's root."""

import csv
import subprocess
import sys
from itertools import islice
from pathlib import Path

from benchgate_route import requests

CHALLENGER, BASELINE = ".benchgate/router/challenger.json", ".benchgate/router/baseline.json"
ROUTER = "examples/learned_router.py:route"
FEW, SHORT_RUN = ".benchgate/few.csv", ".benchgate/short.json"


def show(story: str, command: str, expected: int) -> None:
    print(f"\n# {story}\n$ benchgate {command}\n", flush=True)
    code = subprocess.run([sys.executable, "-m", "benchgate", *command.split()]).returncode
    print(f"\n(exit code {code})")
    if code != expected:
        sys.exit(f"The demo expected exit code {expected}.")


def keep_first(cases: int) -> None:
    with requests("test").open(encoding="utf-8", newline="") as whole:
        rows = list(islice(csv.reader(whole), cases + 1))
    with Path(FEW).open("w", encoding="utf-8", newline="") as part:
        csv.writer(part).writerows(rows)


if __name__ == "__main__":
    show(
        "May a learned router replace keywords? The gate in benchgate.toml trusts answers from 0.9"
        "\n# up, and has a budget: 4% of the cases may be confidently wrong.",
        "gate router",
        expected=0,
    )
    show(
        "The same two runs by default: trusted from 0.55 up, and no budget.",
        f"judge {CHALLENGER} {BASELINE}",
        expected=1,
    )
    keep_first(40)
    show(
        "Now the challenger runs on only the first 40 cases...",
        f"run route-bench --subject {ROUTER} --cases {FEW} --out {SHORT_RUN}",
        expected=0,
    )
    show("...which is no comparison at all.", f"judge {SHORT_RUN} {BASELINE}", expected=3)
