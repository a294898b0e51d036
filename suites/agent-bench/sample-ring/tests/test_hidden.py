import subprocess

import pytest


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("build") / "program"
    subprocess.run(["gcc", "-std=c11", "-o", program, "main.c", "ring.c"], check=True)

    def run(*args, stdin=""):
        done = subprocess.run(
            [program, *map(str, args)], input=stdin, capture_output=True, text=True, timeout=10
        )
        return done.stdout.splitlines()

    return run


def test_overfilling(run):
    assert run(*range(20, 30), *["pop"] * 9) == ["full", "full", *map(str, range(20, 28)), "empty"]


def test_staying_full(run):
    args = list(range(8))
    for sample in range(8, 40):
        args += ["pop", sample]
    assert run(*args, 99) == [*map(str, range(32)), "full"]


def test_light_use(run):
    assert run("pop", -4, 0, "pop", "pop", "pop") == ["empty", "-4", "0", "empty"]
