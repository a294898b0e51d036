"""A jail's workspace while it runs: a file system in memory, whose size the kernel holds it to."""

import os
import subprocess
from pathlib import Path

from benchgate import SubjectError

from ._trees import empty

# What an empty file, a folder or a link takes on a disk.
_ENTRY_BYTES = 4096


class Scratch:
    """The working folder of a process. It stays readable until closed, though the jail has gone."""

    def __init__(self, pid: int, disk_mb: int) -> None:
        self._descriptor = os.open(f"/proc/{pid}/cwd", os.O_PATH)
        self._path = Path(f"/proc/self/fd/{self._descriptor}")
        self._disk_mb = disk_mb

    def check(self) -> None:
        """The kernel's own count, so a file that is deleted and still open is in it."""
        usage = os.fstatvfs(self._descriptor)
        data = (usage.f_blocks - usage.f_bfree) * usage.f_frsize
        entries = (usage.f_files - usage.f_ffree) * _ENTRY_BYTES
        if data + entries >= self._disk_mb * 2**20:
            raise SubjectError(f"used over {self._disk_mb} MB of disk")

    def fill_from(self, folder: Path) -> None:
        self._copy(folder, self._path)

    def save_to(self, folder: Path) -> None:
        empty(folder)
        self._run("chmod", "-R", "u+rX", f"{self._path}/")
        self._copy(self._path, folder)

    def close(self) -> None:
        os.close(self._descriptor)

    def _copy(self, source: Path, target: Path) -> None:
        # It follows no link, and keeps holes and hard links, so the copy is no larger.
        self._run("cp", "-RP", "--preserve=mode,timestamps,links", f"{source}/.", f"{target}/")

    def _run(self, *argv: str) -> None:
        done = subprocess.run(
            argv, capture_output=True, pass_fds=[self._descriptor], env={"PATH": os.defpath}
        )
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().rpartition(": ")[2]
            raise SubjectError(f"the workspace could not be copied: {cause}")
