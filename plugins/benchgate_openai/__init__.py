"""The `openai:` subject: any server that speaks the OpenAI chat API."""

from benchgate import Subject, hookimpl


@hookimpl
def benchgate_subjects() -> list[type[Subject]]:
    from ._subject import OpenAI

    return [OpenAI]
