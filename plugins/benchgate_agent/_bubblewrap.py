"""The jail, made of bubblewrap's namespaces, resource limits, and a watch on its totals."""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import psutil

from benchgate import BadInput, SubjectError
from benchgate_builtin.process import Child

from ._jail import PATH, WORKSPACE, Ended, Jail, Order
from ._scratch import Scratch

_SYSTEM = [
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc/alternatives",
    "/etc/ld.so.cache",
]
_NETWORK = [
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/ssl/certs",
    "/etc/pki/tls/certs",
]
_ISOLATION = (
    "--unshare-all --unshare-user --disable-userns --cap-drop ALL --new-session --hostname jail"
)
# The shell is process 1, so the kernel ends all the others before bubblewrap sees it exit.
_LIFETIME = "--die-with-parent --as-pid-1"
# It waits for its workspace, and so starts nothing if we have died meanwhile.
_INIT = 'echo jailed; read -r go || exit; "$@"; exit $?'
_START_SECONDS = 30
_WATCH_EVERY = 0.05
_HOW_TO_GET_ONE = (
    "Nothing runs without one. On Linux, install bubblewrap 0.8 or later (apt-get install "
    "bubblewrap). Ubuntu 24.04 also needs an AppArmor profile that grants it `userns`, and a "
    "container must allow user namespaces; see docs/reference/suites/agent-bench.md."
)


class Bubblewrap(Jail):
    def check(self) -> None:
        if sys.platform != "linux":
            raise BadInput("agent-bench needs Linux for its jail; use a virtual machine or WSL 2")
        with tempfile.TemporaryDirectory() as folder:
            try:
                ended = self.run(Order([sys.executable, "-ISc", ""], Path(folder), 30))
            except SubjectError as error:
                raise BadInput(f"{error}. {_HOW_TO_GET_ONE}") from None
        if ended.exit_code != 0:
            raise BadInput(f"Python does not start in the jail: {ended.stopped or ended.stderr}")

    def run(self, order: Order) -> Ended:
        if not (program := shutil.which("bwrap")):
            raise SubjectError("there is no jail, since bwrap is not on PATH")
        env = {"PATH": PATH, "HOME": "/tmp", "LANG": "C.UTF-8", **order.env}
        # Variables go through the environment, since anyone can read a command line.
        child = Child([program, *_arguments(order)], Path("/"), keep_stderr=True, env=env)
        with closing(child), closing(_started(child, order)) as scratch:
            return _finish(child, scratch, order)


def _started(child: Child, order: Order) -> Scratch:
    """Wait for the jail to be built, and give its workspace."""
    try:
        child.read_line(_START_SECONDS)
        [init] = psutil.Process(child.pid).children()
        return Scratch(init.pid, order.limits.disk_mb)
    except (SubjectError, OSError, ValueError, psutil.Error) as error:
        raise SubjectError(f"the jail did not start: {_stderr(child) or error}") from None


def _finish(child: Child, scratch: Scratch, order: Order) -> Ended:
    scratch.fill_from(order.workspace)
    watch = _Watch(psutil.Process(child.pid), scratch, order)
    code = stopped = None
    try:
        child.send(b"go\n" + order.stdin, last=True)
        _, code = child.read_all(order.seconds, watch)
    except SubjectError as error:
        stopped = str(error).partition(";")[0]
    finally:
        watch.end_all()
    try:
        scratch.check()
    except SubjectError as error:
        return Ended(None, child.output, _stderr(child), stopped or str(error))
    if order.keeps_changes:
        scratch.save_to(order.workspace)
    return Ended(code, child.output, _stderr(child), stopped)


def _stderr(child: Child) -> str:
    return child.stderr.decode(errors="replace").strip()


def _arguments(order: Order) -> Iterator[str]:
    limits, scratch = order.limits, str(order.limits.file_mb * 2**20)
    yield from f"{_ISOLATION} {_LIFETIME} --proc /proc --dev /dev".split()
    yield from ["--share-net"] if order.network else []
    yield from ["--size", scratch, "--tmpfs", "/tmp", "--size", scratch, "--tmpfs", "/dev/shm"]
    shown = [*_SYSTEM, *(_NETWORK if order.network else []), sys.base_prefix, sys.prefix]
    mounts = _outermost({path for path in (*map(Path, shown), *order.read_only) if path.exists()})
    for path in mounts:
        yield from ["--ro-bind", str(path), str(path)]
    for secret, seen_at in _within(mounts, order.hidden):
        blank = (
            ["--tmpfs", seen_at, "--remount-ro"] if secret.is_dir() else ["--ro-bind", "/dev/null"]
        )
        yield from [*blank, seen_at]
    for seen_at, path in order.lent.items():
        yield from ["--ro-bind", str(path), seen_at]
    # One file more than the limit, so that a write which is refused is also seen to be over it.
    room = (limits.disk_mb + limits.file_mb) * 2**20
    yield from ["--size", str(room), "--tmpfs", WORKSPACE, "--chdir", WORKSPACE]
    yield from ["--remount-ro", "/dev", "--remount-ro", "/", "--", "prlimit", "--core=0"]
    yield from [f"--data={limits.memory_mb * 2**20}", f"--fsize={scratch}"]
    yield from ["sh", "-c", _INIT, "sh", *order.argv]


def _outermost(paths: set[Path]) -> list[Path]:
    """One within another is seen already. If it is a link, nothing can be mounted on it."""
    return sorted(path for path in paths if not (path.is_symlink() and paths & {*path.parents}))


def _within(mounts: list[Path], hidden: Sequence[Path]) -> Iterator[tuple[Path, str]]:
    """Every path at which something hidden would be seen."""
    for mount in mounts:
        real = mount.resolve()
        for secret in hidden:
            if secret.is_relative_to(real) and not any(map(hidden.__contains__, secret.parents)):
                yield secret, str(mount / secret.relative_to(real))


class _Watch:
    """Resource limits are for each process, and that on processes does not bind root."""

    def __init__(self, bubblewrap: psutil.Process, scratch: Scratch, order: Order) -> None:
        self._bubblewrap, self._scratch, self._limits = bubblewrap, scratch, order.limits
        self._why_to_stop = order.why_to_stop
        self._due = time.monotonic() + _WATCH_EVERY

    def __call__(self) -> None:
        if time.monotonic() < self._due:
            return
        if reason := self._why_to_stop():
            raise SubjectError(reason)
        self._scratch.check()
        tasks = memory = 0
        for process in self._inmates():
            with suppress(psutil.Error):
                tasks += process.num_threads()
                used = process.memory_info()
                memory += used.rss - used.shared
        if tasks > self._limits.processes:
            raise SubjectError(f"ran over {self._limits.processes} processes and threads")
        if memory > self._limits.memory_mb * 2**20:
            raise SubjectError(f"used over {self._limits.memory_mb} MB of memory")
        self._due = time.monotonic() + _WATCH_EVERY

    def end_all(self) -> None:
        """End process 1, and wait for bubblewrap to see that all the others have gone too."""
        if inmates := self._inmates():
            with suppress(psutil.Error):
                inmates[0].kill()
            psutil.wait_procs(inmates[:1], timeout=10)

    def _inmates(self) -> list[psutil.Process]:
        try:
            return self._bubblewrap.children(recursive=True)
        except psutil.Error:
            return []
