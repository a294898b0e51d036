import subprocess

import pytest


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("build") / "program"
    subprocess.run(["gcc", "-std=c11", "-o", program, "laps.c", "main.c"], check=True)

    def run(*args, stdin=""):
        done = subprocess.run(
            [program, *map(str, args)], input=stdin, capture_output=True, text=True, timeout=10
        )
        return done.stdout.splitlines()

    return run


def test_close_laps(run):
    assert run(3, 45.003, 5, 45.002, 8, 45.001) == ["car 8 45.001", "car 5 45.002", "car 3 45.003"]


def test_ties(run):
    assert run(9, 50.5, 4, 50.5) == ["car 4 50.500", "car 9 50.500"]


def test_wide_gaps(run):
    assert run(1, 90, 2, 70, 3, 80) == ["car 2 70.000", "car 3 80.000", "car 1 90.000"]
