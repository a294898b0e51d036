"""A language model as a simple agent: it is shown the files, and returns those that it changes."""

from pathlib import PurePosixPath
from typing import Any

from benchgate import Case, Prompt, Reply, Subject, SubjectError
from benchgate.text import quoted

from ._trees import File, read_tree, write_tree

_LARGEST_SHOWN = 200_000
_TEXT = {"type": "string"}


def _record(**properties: Any) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


PROMPT = Prompt(
    "Fix the problem that the user reports, in the files that they show. "
    "Reply with each file that you change or add, whole.",
    schema=_record(files={"type": "array", "items": _record(path=_TEXT, content=_TEXT)}),
)


class Editor(Subject):
    """Nothing that the model writes runs outside the verifier's jail."""

    def __init__(self, model: Subject) -> None:
        self._model = model

    def ask(self, case: Case, *inputs: Any) -> Reply:
        [episode] = inputs
        shown = [
            f"=== {name} ===\n{item.data.decode(errors='replace')}"
            for name, item in sorted(read_tree(episode.workspace).items())
            if isinstance(item, File)
            and len(item.data) <= _LARGEST_SHOWN
            and b"\0" not in item.data
        ]
        reply = self._model.ask(case, "\n\n".join([episode.instruction, *shown]))
        try:
            edits = {_inside(e["path"]): File(e["content"].encode()) for e in reply.value["files"]}
            write_tree(edits, episode.workspace)
        except (KeyError, TypeError, AttributeError, ValueError, OSError):
            error = SubjectError(f"expected files within the workspace, not {quoted(reply.value)}")
            error.usage = reply.usage
            raise error from None
        return Reply(None, reply.usage)

    def close(self) -> None:
        self._model.close()


def _inside(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or ".." in path.parts or not path.parts:
        raise ValueError(name)
    return str(path)
