import subprocess


def next_name(folder, *names):
    for name in names:
        (folder / name).write_text("")
    done = subprocess.run(["sh", "next.sh", str(folder), "tags"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_after_nineteen(tmp_path):
    assert next_name(tmp_path, "0002_a.sql", "0019_b.sql") == "0020_tags.sql"


def test_after_one_hundred(tmp_path):
    assert next_name(tmp_path, "0099_a.sql", "0100_b.sql") == "0101_tags.sql"


def test_after_zero(tmp_path):
    assert next_name(tmp_path, "0000_base.sql") == "0001_tags.sql"


def test_no_migrations(tmp_path):
    assert next_name(tmp_path, "0040_notes.txt") == "0001_tags.sql"
