"""The jail, tried with canary files and a loopback listener of our own."""

import fcntl
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from benchgate import BadInput
from benchgate_agent import Environment, Limits
from helpers import write
from repair import task


def jailed(*argv, timeout=30, **grants):
    with Environment(task(), **grants).reset("sum") as episode:
        return episode.attempt(argv, timeout)


def said(script, **grants):
    return jailed("sh", "-c", script, **grants).stdout.decode().strip()


def test_only_what_is_granted_can_be_read_and_none_of_it_written(tmp_path):
    canary = write("data/canary.txt", "canary").absolute()
    script = f"cat {canary}; echo changed >> {canary}; touch {canary}.new"
    assert said(script) == ""
    assert said(script, read_only=["data"]) == "canary"
    assert [(path, path.read_text()) for path in canary.parent.iterdir()] == [(canary, "canary")]


def test_the_system_is_read_only_and_not_all_there():
    places = f"/ /usr /etc /dev {sys.prefix} /tmp ."
    assert said(f'for p in {places}; do test -w "$p" && echo "$p"; done').split() == ["/tmp", "."]
    assert said("ls -d /etc/passwd /var /sys") == ""


def test_no_capabilities_and_no_way_to_gain_any():
    status = said("grep -E 'CapEff|CapBnd|NoNewPrivs' /proc/self/status").split()
    assert status[1::2] == ["0" * 16, "0" * 16, "1"]
    assert jailed("unshare", "--user", "true").exit_code != 0


def test_only_named_variables_get_in(monkeypatch):
    monkeypatch.setenv("NAMED", "one")
    monkeypatch.setenv("UNNAMED", "canary")
    seen = said("env; cat /proc/1/environ", env=["NAMED"])
    assert "NAMED=one" in seen
    assert "canary" not in seen


@pytest.mark.parametrize("network", [False, True])
def test_the_network_must_be_granted(network):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()}, 5)"
        assert (jailed("python", "-c", code, network=network).exit_code == 0) is network


@pytest.mark.parametrize(("last", "stopped"), [("true", None), ("sleep 60", "timed out after 1 s")])
def test_no_process_is_left_behind(last, stopped):
    script = f"setsid flock lock sh -c 'touch up; sleep 60' & until [ -e up ]; do :; done; {last}"
    with Environment(task()).reset("sum") as episode:
        assert (
            episode.attempt(["sh", "-c", script], timeout=1 if stopped else 30).stopped == stopped
        )
        with (episode.workspace / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    assert not episode.workspace.parent.exists()


def test_limits():
    small = Limits(memory_mb=100, processes=10, file_mb=1)
    many = jailed("sh", "-c", "for n in $(seq 20); do sleep 20 & done; wait", limits=small)
    assert many.stopped == "ran over 10 processes and threads"
    assert "MemoryError" in jailed("python", "-c", "b'x' * 200_000_000", limits=small).stderr
    hog = "python -c 'import time; x = b\"x\" * 60_000_000; time.sleep(20)'"
    assert (
        jailed("sh", "-c", f"{hog} & {hog}", limits=small).stopped == "used over 100 MB of memory"
    )
    assert said("head -c 2000000 /dev/zero > big; wc -c < big", limits=small) == str(2**20)
    assert "64 MiB" in jailed("head", "-c", "70000000", "/dev/zero").stopped


@pytest.mark.parametrize(
    ("grants", "message"),
    [
        ({"read_only": ["/"]}, "would open the jail"),
        ({"read_only": ["/proc"]}, "would open the jail"),
        ({"read_only": ["tasks/sum/solution"]}, "among the tasks"),
        ({"read_only": [tempfile.gettempdir()]}, "our copies of the hidden tests"),
        ({"read_only": ["none"]}, "does not exist"),
        ({"env": ["NOT_SET_ANYWHERE"]}, "is not set"),
    ],
)
def test_a_grant_that_cannot_hold_is_bad_input(grants, message):
    with pytest.raises(BadInput, match=message):
        Environment(task(), **grants)


@pytest.mark.parametrize(
    "bwrap", [None, "#!/bin/sh\necho 'uid map: Permission denied' >&2; exit 1"]
)
def test_with_no_working_jail_nothing_runs(cli, monkeypatch, tmp_path, bwrap):
    if bwrap:
        write("bin/bwrap", bwrap).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    agent = write("agent.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    ran = cli("run", "agent-bench", "--subject", f"{agent}:fix", "--cases", task())
    assert ran.code == 2
    assert "install bubblewrap" in ran.err
    assert "AppArmor" in ran.err
    assert not Path("ran").exists()
