import subprocess

import pytest


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("build") / "program"
    subprocess.run(["gcc", "-std=c11", "-o", program, "main.c", "record.c"], check=True)

    def run(*args, stdin=""):
        done = subprocess.run(
            [program, *map(str, args)], input=stdin, capture_output=True, text=True, timeout=10
        )
        return done.stdout.splitlines()

    return run


def test_below_zero(run):
    assert run("02ff38", "03ffff") == ["probe 2: -20.0 C", "probe 3: -0.1 C"]


def test_extremes(run):
    assert run("008000", "007fff") == ["probe 0: -3276.8 C", "probe 0: 3276.7 C"]


def test_above_zero_and_bad_records(run):
    assert run("c800d7", "12") == ["probe 200: 21.5 C", "bad record"]
