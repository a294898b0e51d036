"""`benchgate done` on ten changed files, alone and among 10,000 tests."""

import subprocess

from measure import BIN, report, side_by_side


def repository(folder, files):
    def write(number, due):
        tests = (f"def test_{number}_{n}():\n    assert total({n}) == {due}\n" for n in range(10))
        (folder / f"tests/test_{number}.py").write_text("\n\n".join(tests))

    (folder / "tests").mkdir(parents=True)
    for number in range(files):
        write(number, 1)
    # Git reads every file that is as new as its index.
    subprocess.run(
        ["find", folder, "-type", "f", "-exec", "touch", "-t", "202001010000", "{}", "+"]
    )
    for words in (["init"], ["add", "."], ["commit", "-m", "Add tests"]):
        git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", "-C", folder]
        subprocess.run([*git, *words], check=True, capture_output=True)
    for number in range(10):
        write(number, 2)
    return ["env", "-C", folder, BIN / "benchgate", "done", "--base", "HEAD", "--format", "json"]


def done(folder):
    commands = [repository(folder / str(files), files) for files in (10, 1000)]
    alone, among = side_by_side(commands, rounds=15, ok=(1,))
    figure = (
        f"{among.cpu:.2f} s, against {alone.cpu:.2f} s alone: {among.cpu / alone.cpu:.2f} times"
    )
    yield report("ten changed files among 10,000 tests", figure, among.cpu < 1.25 * alone.cpu)


BENCHMARKS = [done]
