"""One chat completion for each case, through the official client."""

import json
import os
import shlex
from contextlib import closing
from pathlib import Path
from typing import Any

from attrs import frozen

from benchgate import (
    BadInput,
    Case,
    Hopeless,
    Prompt,
    Reply,
    Source,
    Spec,
    Subject,
    SubjectError,
    Usage,
    blamed_on,
    configure,
    digest,
)

from ._answers import schema_of, value_of


@frozen
class _Options:
    prompt: Path | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    # For 429, 5xx and lost connections. The client backs off, and heeds Retry-After.
    retries: int = 5


class OpenAI(Subject):
    """`openai:MODEL [prompt=FILE]`: a model at OPENAI_BASE_URL, with OPENAI_API_KEY."""

    name = "openai"
    needs_prompt = True

    @classmethod
    def sources(cls, spec: Spec) -> list[str | bytes]:
        return [*super().sources(spec), os.environ.get("OPENAI_BASE_URL", "")]

    @classmethod
    def request(cls, spec: Spec) -> str:
        with closing(cls(spec)) as subject:
            return digest(str(subject._client.base_url), subject._system, subject._request)

    def __init__(self, spec: Spec) -> None:
        try:
            import openai
        except ImportError:
            raise BadInput("openai: needs benchgate's extra `openai`: pip install openai") from None
        with blamed_on(f"openai:{spec.target}"):
            model, options = _parsed(spec)
            self._prompt = spec.prompt or Prompt("")
            own = Source(options.prompt).text if options.prompt else self._prompt.instructions
        self._key = os.environ.get("OPENAI_API_KEY")
        if not self._key and not os.environ.get("OPENAI_BASE_URL"):
            raise BadInput(
                "openai: set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own"
            )
        self._system = own.replace("{labels}", ", ".join(self._prompt.choices))
        schema = schema_of(self._prompt)
        held_to = {"name": "answer", "strict": True, "schema": schema}
        request = {
            "model": model,
            "temperature": options.temperature,
            "max_completion_tokens": options.max_tokens,
            "logprobs": bool(self._prompt.choices) or None,
            "response_format": schema and {"type": "json_schema", "json_schema": held_to},
        }
        self._request: dict[str, Any] = {k: v for k, v in request.items() if v is not None}
        key = self._key or "none"
        self._client = openai.OpenAI(api_key=key, timeout=spec.timeout, max_retries=options.retries)

    def ask(self, case: Case, *inputs: Any) -> Reply:
        text = "\n".join(each if isinstance(each, str) else json.dumps(each) for each in inputs)
        completion = self._complete(text.encode(errors="replace").decode())
        spent = getattr(completion, "usage", None)
        usage = spent and Usage(spent.prompt_tokens, spent.completion_tokens, completion.model)
        try:
            if not getattr(completion, "choices", None):
                raise SubjectError("the server's reply holds no answer")
            if self._prompt.needs_usage and not usage:
                raise SubjectError("the server did not say how many tokens it spent")
            return Reply(value_of(completion.choices[0], self._prompt), usage)
        except SubjectError as error:
            error.usage = usage
            raise

    def _complete(self, text: str) -> Any:
        import openai

        messages: Any = [
            {"role": "system", "content": self._system},
            {"role": "user", "content": text},
        ]
        try:
            return self._client.chat.completions.create(messages=messages, **self._request)
        except openai.APIError as error:
            status = getattr(error, "status_code", None)
            # The server's own words are left out: they tend to quote the key.
            if status in (401, 403):
                raise Hopeless(f"the server refused OPENAI_API_KEY ({status}); check it") from None
            if status == 404:
                raise Hopeless(
                    "the server has no such model (404); check it, and OPENAI_BASE_URL"
                ) from None
            said = str(error).replace(self._key, "[redacted]") if self._key else str(error)
            raise SubjectError(said) from None

    def close(self) -> None:
        self._client.close()


def _parsed(spec: Spec) -> tuple[str, _Options]:
    try:
        model, *words = shlex.split(spec.target)
        given = dict(word.split("=", 1) for word in words)
    except ValueError:
        raise BadInput("write openai:MODEL, and then any options as KEY=VALUE") from None
    return model, configure(_Options, given, spec.root)
