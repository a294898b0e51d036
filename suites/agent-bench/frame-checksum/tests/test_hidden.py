import subprocess

import pytest


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("build") / "program"
    subprocess.run(["gcc", "-std=c11", "-o", program, "checksum.c", "main.c"], check=True)

    def run(*args, stdin=""):
        done = subprocess.run(
            [program, *map(str, args)], input=stdin, capture_output=True, text=True, timeout=10
        )
        return done.stdout.splitlines()

    return run


def test_odd_lengths(run):
    assert run("ffffffff", "ab", "1000200030") == ["0000", "54ff", "9fff"]


def test_repeated_carry(run):
    assert run("ffffffff0001", "ffff" * 300 + "0005") == ["fffe", "fffa"]


def test_ordinary_frames(run):
    assert run("12345678", "80008001", "", "xyz") == ["9753", "fffd", "ffff", "bad frame"]
