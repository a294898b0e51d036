"""The compiled modules, which an install with no C compiler goes without."""

from benchgate import BadInput

try:
    from . import _kernel as kernel, _noise as noise
except ImportError as error:
    raise BadInput(
        "the pushable-block world needs its compiled kernel, which this install lacks. "
        "Install a C compiler and Python's headers, and then benchgate again"
    ) from error

__all__ = ["kernel", "noise"]
