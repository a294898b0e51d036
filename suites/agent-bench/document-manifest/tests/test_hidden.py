import subprocess


def run(*paths):
    done = subprocess.run(["sh", "manifest.sh", *map(str, paths)], capture_output=True, text=True)
    return done.returncode, done.stdout.splitlines()


def test_spaces(tmp_path):
    path = tmp_path / "plan  for spring.md"
    path.write_text("a\nb\n")
    assert run(path) == (0, [f"2 {path}", "2 total"])


def test_brackets(tmp_path):
    odd, plain = tmp_path / "draft[1].md", tmp_path / "draft1.md"
    odd.write_text("a\n")
    plain.write_text("a\nb\nc\n")
    assert run(odd, plain) == (0, [f"1 {odd}", f"3 {plain}", "4 total"])


def test_missing_file(tmp_path):
    path = tmp_path / "here.md"
    path.write_text("a\n")
    assert run(tmp_path / "absent.md", path) == (1, [f"1 {path}", "1 total"])
