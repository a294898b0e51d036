"""The `openai:` subject: any server that speaks the OpenAI chat API."""

from ._subject import OpenAI

__all__ = ["OpenAI"]
