"""Cases and gates of answer-bench."""

import json

from helpers import write


def questions(*rows, name="qa.jsonl"):
    return write(name, "".join(json.dumps(row) + "\n" for row in rows).encode())


def yes_or_no(cases=6):
    return questions(
        *({"id": f"q{n}", "text": f"Is {n} small?", "expected": "yes"} for n in range(cases))
    )


def gate(challenger, more="", baseline="git:main", top=""):
    sides = f"challenger = '''{challenger}'''\nbaseline = '''{baseline}'''"
    write(
        "benchgate.toml",
        f'{top}\n[gates.g]\nsuite = "answer-bench"\ncases = "qa.jsonl"\n{sides}\n{more}',
    )
    write(".gitignore", "__pycache__\n*.log\n")
