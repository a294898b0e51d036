import subprocess


def summary(folder, *texts):
    paths = [folder / f"batch {n}.txt" for n in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    done = subprocess.run(["sh", "summary.sh", *paths], capture_output=True, text=True, timeout=10)
    return done.stdout.splitlines(), done.returncode


def test_all_pass(tmp_path):
    assert summary(tmp_path, "# nightly\nok a\n\nok b\nok c\n") == (["3 passed, 0 failed"], 0)


def test_several_files(tmp_path):
    lines, status = summary(tmp_path, "ok a\ntimeout load  * $x", "fail b\\n\nok c")
    assert lines == ["FAILED: load  * $x", "FAILED: b\\n", "2 passed, 2 failed"]
    assert status == 1


def test_no_jobs(tmp_path):
    assert summary(tmp_path, "") == (["0 passed, 0 failed"], 0)
