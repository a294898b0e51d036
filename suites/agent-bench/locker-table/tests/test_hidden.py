import random
import subprocess

import pytest


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("build") / "program"
    subprocess.run(["gcc", "-std=c11", "-o", program, "main.c", "table.c"], check=True)

    def run(*args, stdin=""):
        done = subprocess.run(
            [program, *map(str, args)], input=stdin, capture_output=True, text=True, timeout=10
        )
        return done.stdout.splitlines()

    return run


def test_others_remain(run):
    script = "put 15 1 put 31 2 put 47 3 take 31 get 47 take 15 get 47"
    assert run(stdin=script) == ["2", "3", "1", "3"]


def test_collected_parcel_stays_away(run):
    script = "put 4 1 put 20 2 take 4 put 20 3 take 20 put 36 5 get 20"
    assert run(stdin=script) == ["1", "3", "none"]


def test_long_use(run):
    rng = random.Random(7)
    held, script, expected = {}, [], []
    for locker in range(3000):
        verb, parcel = rng.choice(["put", "put", "get", "take"]), rng.randrange(28) * 6
        script.append(f"put {parcel} {locker}" if verb == "put" else f"{verb} {parcel}")
        if verb != "put":
            expected.append(str((held.pop if verb == "take" else held.get)(parcel, "none")))
        elif parcel in held or len(held) < 16:
            held[parcel] = locker
        else:
            expected.append("full")
    assert run(stdin="\n".join(script)) == expected
