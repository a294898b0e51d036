"""Record the verdicts on the real results and the stored fixtures, so that none changes unseen.

After a deliberate change, run `python tests/pinned/record.py`, and read the diff of `verdicts.tsv`.
"""

import hashlib
import json
from contextlib import chdir
from itertools import product
from pathlib import Path

from click.testing import CliRunner

import benchgate

ROOT = Path(__file__).resolve().parents[2]
RECORDED = Path(__file__).with_name("verdicts.tsv")
RULES = ([], ["no-worse=5pt"], ["no-regressions", "errors=50%"])
TOOLS = ("harbor", "hyperfine", "inspect", "lm-eval", "promptfoo", "pytest", "pytest-benchmark")


def families(shared):
    """Each folder, with files in it that could be compared."""
    for tool in TOOLS:
        folder = shared / "results" / tool
        yield folder, sorted(path.name for path in folder.iterdir())
    fixtures = ROOT / "tests/fixtures"
    yield fixtures, sorted(path.name for path in fixtures.glob("*.json"))
    for name in sorted(path.name for path in (fixtures / "junit").iterdir()):
        yield fixtures / "junit", [name, "pytest.xml"]


def commands(names):
    for name in names:
        yield [name, "--rule", "floor=50%"]
    for (new, base), rules in product(product(names, repeat=2), RULES):
        if new != base:
            yield [new, base, *(word for rule in rules for word in ("--rule", rule))]


def outcome_of(arguments):
    """The exit code, and a digest of the verdict's JSON."""
    judge = benchgate.plugins().commands["judge"]
    ran = CliRunner().invoke(judge, [*arguments, "--format", "json"], standalone_mode=False)
    if isinstance(ran.exception, benchgate.BadInput):
        return "2\t-"
    assert ran.exception is None, ran.exception
    verdict = json.dumps(json.loads(ran.stdout), sort_keys=True)
    return f"{ran.return_value}\t{hashlib.sha256(verdict.encode()).hexdigest()[:12]}"


def verdicts(shared):
    lines = {}
    for folder, names in families(shared):
        with chdir(folder):
            for arguments in commands(names):
                lines[f"{folder.name}: {' '.join(arguments)}"] = outcome_of(arguments)
    return [f"{command}\t{outcome}" for command, outcome in lines.items()]


if __name__ == "__main__":
    RECORDED.write_text("\n".join(verdicts(ROOT.parent / "shared")) + "\n", "utf-8")
