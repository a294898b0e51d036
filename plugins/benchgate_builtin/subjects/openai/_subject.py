"""One chat completion for each case."""

import os
from collections.abc import Callable
from typing import Any

from benchgate import (
    BadInput,
    Case,
    Endpoint,
    Prompt,
    Reply,
    Spec,
    SubjectError,
    Usage,
    digest,
)
from benchgate_builtin.models.usage import usage_in

from .._kinds import Model
from ._answers import value_of
from ._options import Options, parsed
from ._requests import Requests


class OpenAI(Model):
    """`openai:MODEL [prompt=FILE]`: a model at OPENAI_BASE_URL, or at `base_url=`."""

    name = "openai"

    @classmethod
    def depends_on(cls, spec: Spec) -> list[str]:
        return [_address(parsed(spec)[1])]

    @classmethod
    def request(cls, spec: Spec) -> str:
        return digest(*cls.depends_on(spec), Requests(spec).shared)

    @classmethod
    def requests(cls, spec: Spec) -> Callable[[Case, tuple[Any, ...]], object]:
        address, requests = cls.depends_on(spec), Requests(spec)
        return lambda case, inputs: [address, requests.of(case, inputs)]

    @classmethod
    def endpoint(cls, spec: Spec) -> Endpoint:
        model, options = parsed(spec)
        address = options.base_url and options.base_url.rstrip("/")
        return Endpoint(model, address, options.api_key_env)

    def __init__(self, spec: Spec) -> None:
        from ._client import Client

        self._requests = Requests(spec)
        self._prompt = spec.prompt or Prompt("")
        _, options = parsed(spec)
        needs_usage = self._prompt.needs_usage
        self._client = Client(options, _key(options), spec.timeout, needs_usage=needs_usage)

    def ask(self, case: Case, *inputs: Any) -> Reply:
        spent: list[Usage] = []
        try:
            body = self._client.complete(self._requests.of(case, inputs), spent)
            if usage := usage_in(body):
                spent.append(usage)
            value = value_of(body, self._prompt)
            # No answer is written with zero tokens.
            if usage and (usage.output_tokens or value == ""):
                return Reply(value, Usage.total(spent) if spent[1:] else usage)
            if self._prompt.needs_usage:
                raise SubjectError("the server did not say how many tokens it spent")
            return Reply(value)
        except SubjectError as error:
            error.usage = Usage.total(spent) if spent else None
            raise

    def close(self) -> None:
        self._client.close()


def _address(options: Options) -> str:
    return options.base_url or os.environ.get("OPENAI_BASE_URL", "")


def _key(options: Options) -> str:
    """An address in a spec gets no key that the spec does not name."""
    if options.api_key_env:
        if not (key := os.environ.get(options.api_key_env, "").strip()):
            raise BadInput(f"openai: the variable {options.api_key_env} is not set")
        return key
    if options.base_url:
        return ""
    key = os.environ.get("OPENAI_API_KEY", "")
    if not key and not _address(options):
        raise BadInput("openai: set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own")
    return key
