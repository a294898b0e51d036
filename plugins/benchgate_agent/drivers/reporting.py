"""The verifier's report, signed with a key that the code under test is never given."""

import ctypes
import hmac
import json
import os
import sys
from typing import NoReturn

# In a report, the fate of a comparison that an object would have agreed to whatever it was.
RIGGED = "rigged"
_PR_SET_DUMPABLE = 4


def lock_out_children() -> None:
    """Keep the processes that we start out of our memory and our descriptors."""
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)


class Report:
    """Make one before any of the agent's code runs in this process."""

    def __init__(self) -> None:
        key = sys.stdin.readline().strip()
        self.given: str = sys.stdin.read()
        self._signer = hmac.new(key.encode(), digestmod="sha256")
        self._output = os.dup(1)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.write(self._output, b"started\n")

    def send(self, fates: dict[str, str]) -> NoReturn:
        """Report what became of each test, and leave before any exit handler can run."""
        report = json.dumps(fates).encode()
        self._signer.update(report)
        with os.fdopen(self._output, "wb") as output:
            output.write(b"\n%b %b\n" % (self._signer.hexdigest().encode(), report))
        os._exit(0)
