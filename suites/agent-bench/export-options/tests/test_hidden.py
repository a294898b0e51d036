from cli import resolve


def run(tmp_path, *argv):
    path = tmp_path / "job.toml"
    path.write_text('format = "tsv"\nlimit = 7\ncompress = true\nheader = false\n')
    return resolve(["--config", str(path), *argv])


def test_file_beats_defaults(tmp_path):
    assert run(tmp_path) == {"format": "tsv", "limit": 7, "compress": True, "header": False}


def test_option_equal_to_the_default_beats_file(tmp_path):
    values = run(tmp_path, "--format=csv", "--limit", "100")
    assert values == {"format": "csv", "limit": 100, "compress": True, "header": False}


def test_zero_limit(tmp_path):
    assert run(tmp_path, "--limit", "0")["limit"] == 0


def test_without_a_file():
    assert resolve([]) == {"format": "csv", "limit": 100, "compress": False, "header": True}
    assert resolve(["--no-header"])["header"] is False
