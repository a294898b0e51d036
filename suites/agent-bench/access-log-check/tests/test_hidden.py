import subprocess

LOG = "# web\nGET home 200\nPUT user 500\n\nGET logo 404\nPOST pay 502"


def run(tmp_path, text, *args):
    path = tmp_path / "web.log"
    path.write_text(text)
    done = subprocess.run(["sh", "check.sh", str(path), *args], capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines()


def test_counts(tmp_path):
    lines = ["failed: PUT user 500", "failed: POST pay 502", "4 requests, 2 failed"]
    assert run(tmp_path, LOG) == (1, lines)


def test_allowance(tmp_path):
    assert run(tmp_path, LOG, "1")[0] == 1
    assert run(tmp_path, LOG, "2")[0] == 0


def test_no_requests(tmp_path):
    assert run(tmp_path, "# quiet\n") == (0, ["0 requests, 0 failed"])
