"""Apply cosmic-ray's mutations to the records, rules and statistics, and list those that survive.

Some survivors change nothing that can be seen, so this is for reading, and not for CI.
"""

import difflib
import importlib
import os
import re
import shutil
import signal
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

from cosmic_ray.mutating import mutate_code
from cosmic_ray.plugins import get_operator, operator_names

ROOT = Path(__file__).resolve().parents[2]
CORE, BUILT_IN = "core/benchgate", "plugins/benchgate_builtin/rules"
RECORDS, JUDGE = "core/records/test_records.py", "core/judging/test_judge.py"
STATS, SLICES = "core/test_stats.py", "plugins/builtin/rules/test_slices.py"
RULES, SCORES = "plugins/builtin/rules/test_rules.py", "plugins/builtin/rules/test_scores.py"
COSTS = "plugins/builtin/rules/test_costs.py"
ALIGNMENT, ORIGIN = "core/records/test_alignment.py", "core/records/test_origin.py"
TESTS = {
    f"{CORE}/_records/scorecard.py": [RECORDS, JUDGE],
    f"{CORE}/_records/score.py": [RECORDS, JUDGE],
    f"{CORE}/_records/report.py": [RECORDS, JUDGE],
    f"{CORE}/_records/pairing.py": [RULES, RECORDS, JUDGE, ALIGNMENT, ORIGIN],
    f"{CORE}/_judging/judge.py": [RULES, RECORDS, JUDGE],
    f"{CORE}/_judging/checks.py": [RULES, RECORDS, JUDGE],
    f"{CORE}/_records/lead.py": [RULES, JUDGE, SCORES],
    f"{CORE}/_records/sample.py": [RULES, JUDGE, SCORES],
    f"{CORE}/_records/scale.py": [RULES, SCORES],
    f"{CORE}/_records/costs.py": [COSTS],
    f"{CORE}/stats.py": [STATS, SCORES],
    f"{BUILT_IN}/_quality.py": [RULES, JUDGE, SCORES],
    f"{BUILT_IN}/_guards.py": [RULES, JUDGE],
    f"{BUILT_IN}/_costs.py": [COSTS],
    f"{BUILT_IN}/_ratios.py": [COSTS],
    f"{BUILT_IN}/_slices.py": [SLICES],
    f"{BUILT_IN}/sequential.py": [STATS],
}
# The slips that people make. The others, such as `+` for `<<`, only crash.
LIKELY = re.compile(
    r"_(Lt_LtE|LtE_Lt|Gt_GtE|GtE_Gt|Eq_NotEq|NotEq_Eq|Is_IsNot|IsNot_Is)$"
    r"|_(Add_Sub|Sub_Add|Mul_Div|Div_Mul)$"
    r"|AndWithOr|OrWithAnd|Delete_Not|AddNot|TrueWithFalse|FalseWithTrue"
)


def mutants():
    operators = [get_operator(name)() for name in operator_names() if LIKELY.search(name)]
    for file in TESTS:
        source = (ROOT / file).read_text()
        for operator in operators if all(word in file for word in sys.argv[1:]) else ():
            occurrence = 0
            while mutated := mutate_code(source, operator, occurrence):
                occurrence += 1
                yield file, source, mutated


def survives(file, mutated):
    """In a forked child, which has the slow libraries already."""
    with tempfile.TemporaryDirectory() as copy:
        # The whole package, or a subpackage would still be imported from the original.
        folder, package, *within = Path(file).parts
        shutil.copytree(ROOT / folder / package, Path(copy, package))
        Path(copy, package, *within).write_text(mutated)
        if not (child := os.fork()):
            signal.alarm(60)
            for stream in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            sys.path.insert(0, copy)
            options = [
                "-xq",
                "-pno:cacheprovider",
                "--assert=plain",
                "--tb=no",
                "-k",
                "not equal_systems",
            ]
            tests = [str(ROOT / "tests" / name) for name in TESTS[file]]
            os._exit(sys.modules["pytest"].main([*options, f"--basetemp={copy}/tmp", *tests]))
        return not os.waitpid(child, 0)[1]


def tried(mutant):
    file, source, mutated = mutant
    changed = difflib.unified_diff(source.splitlines(), mutated.splitlines(), n=0)
    return survives(file, mutated) and f"{file} {' '.join(' '.join(list(changed)[2::2]).split())}"


if __name__ == "__main__":
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    for library in ("pytest", "hypothesis.strategies", "scipy.stats", "scipy.optimize", "attrs"):
        importlib.import_module(library)
    if not all(survives(file, (ROOT / file).read_text()) for file in TESTS):
        sys.exit("The tests must pass with no mutation.")
    with get_context("fork").Pool() as pool:
        fates = []
        for survivor in pool.imap(tried, mutants()):
            fates.append(survivor)
            if survivor:
                print(survivor, flush=True)
    print(f"{sum(map(bool, fates))} of {len(fates)} survived")
