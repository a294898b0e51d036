"""Run these through ./noxw, whose environment holds benchgate and its tools."""

import nox

from benchgate_nox import gate_sessions

nox.options.sessions = ["lint", "tests"]

gate_sessions()


@nox.session(python=False)
def demo(session: nox.Session) -> None:
    """Show a pass, a fail and a refusal."""
    session.run("python", "examples/demo.py")


@nox.session(python=False)
def tests(session: nox.Session) -> None:
    """Run the tests."""
    session.run("pytest", "-n", "auto", "-q", *session.posargs)


@nox.session(python=False)
def lint(session: nox.Session) -> None:
    """Run ruff, mypy and import-linter."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("lint-imports", "--no-logo")


@nox.session(python=False)
def wheel(session: nox.Session) -> None:
    """Run the tests on the built wheel with tox, under each Python that is installed."""
    session.run("tox", "run", *session.posargs)


@nox.session(python=False)
def falsify(session: nox.Session) -> None:
    """Plant defects one at a time, and fail unless the tests catch each."""
    session.run("python", "tests/falsify/run.py", *session.posargs)


@nox.session(reuse_venv=True)
def bench(session: nox.Session) -> None:
    """Measure speed and memory beside rival tools."""
    session.install(".", "pydantic-evals", "statgate")
    session.run("python", "tests/benchmarks/run.py", *session.posargs)
