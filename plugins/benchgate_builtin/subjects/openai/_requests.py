"""What is sent for a case: the options, and the messages with their template filled."""

import re
from collections.abc import Mapping
from typing import Any

from benchgate import BadInput, Case, Prompt, Source, Spec, blamed_on
from benchgate.text import column_key, is_conversation, replacing_surrogates, unknown

from .._inputs import as_json
from ._answers import schema_of
from ._options import parsed

_PLACEHOLDER = re.compile(r"\{\{\s*(\w[\w -]{0,99}?)\s*\}\}")
_SINGLE_BRACES = re.compile(r"\{(\w{1,100})\}")
# A template that has this one is the user's message, and else the system's.
_TEXT = "text"


class Requests:
    def __init__(self, spec: Spec) -> None:
        model, options = parsed(spec)
        prompt = spec.prompt or Prompt("")
        with blamed_on(f"openai:{spec.target}"):
            instructions = Source(options.prompt).text if options.prompt else prompt.instructions
            self._template = instructions
            if not prompt.takes_conversations:
                self._template = instructions.replace("{labels}", ", ".join(prompt.choices))
            self._names = _placeholders(self._template, prompt)
            given = options.for_the_api
        schema = schema_of(prompt)
        held_to = {"name": "answer", "strict": True, "schema": schema}
        self._options: dict[str, Any] = {"model": model}
        if prompt.choices:
            self._options["logprobs"] = True
        if schema:
            self._options["response_format"] = {"type": "json_schema", "json_schema": held_to}
        self._options |= given
        self._may_chat = prompt.takes_conversations

    @property
    def shared(self) -> list[Any]:
        """All that is the same for every case."""
        return [self._options, self._template]

    def of(self, case: Case, inputs: tuple[Any, ...]) -> dict[str, Any]:
        is_chat = self._may_chat and is_conversation(inputs[0])
        if is_chat:
            messages = list(inputs[0])
        else:
            text = "\n".join(map(_as_text, inputs))
            messages = [{"role": "user", "content": replacing_surrogates(text)}]
        last = messages[-1]
        filled = self._filled({**case.variables, _TEXT: _as_text(last.get("content"))})
        if _TEXT in self._names:
            messages[-1] = last | {"content": filled}
        elif filled:
            messages.insert(0, {"role": "system", "content": filled})
        return self._options | {"messages": messages}

    def _filled(self, variables: Mapping[str, str]) -> str:
        """In one pass, so that braces within a cell stay text."""
        if not self._names:
            return self._template
        return _PLACEHOLDER.sub(
            lambda found: variables.get(column_key(found[1]), ""), self._template
        )


def _as_text(content: Any) -> str:
    return content if isinstance(content, str) else as_json(content, "openai:")


def _placeholders(template: str, prompt: Prompt) -> set[str]:
    if prompt.variables is None:
        return set()
    names = set(map(column_key, _PLACEHOLDER.findall(template)))
    for name in sorted(names - {_TEXT, *prompt.variables}):
        if name == "expected":
            raise BadInput("the prompt names {{expected}}, which a subject never sees")
        raise BadInput(f"the prompt names an {unknown('column', name, (_TEXT, *prompt.variables))}")
    single = {column_key(name) for name in _SINGLE_BRACES.findall(template)}
    if prompt.takes_conversations and not names:
        for name in sorted(single & {_TEXT, *prompt.variables}):
            raise BadInput(f"the prompt has {{{name}}}; write {{{{{name}}}}} to have it filled")
    return names
