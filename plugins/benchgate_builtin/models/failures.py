"""What a server's error means: for one case, or for the whole run."""

import re
from typing import Any, Self

from attrs import frozen

from benchgate import FatalError, SubjectError
from benchgate.text import one_line, redact

# Not "quota" or "billing" alone: Gemini and Groq use those words for a limit per minute too.
_NO_QUOTA = re.compile(
    r"insufficient_quota|exceeded_current_quota|(?:spend|usage)_limit|budget_exceeded"
    r"|billing_(?:hard_limit|not_active)|credit_balance_exhausted|credit balance is too low"
)
# These count only in a 403 or a 429, since other errors may quote a case's text.
_NO_QUOTA_IN_WORDS = re.compile(r"insufficient.(?:balance|credit|funds)|per.?day", re.IGNORECASE)
_NO_MAX_TOKENS = re.compile(r"max_completion_tokens|unsupported|not supported", re.IGNORECASE)
_MODERATED = re.compile(r"input was flagged|flagged_input|content_filter|content_policy")


@frozen
class Failure:
    status: int
    # The whole body, to search, and the part of it that is meant for people, without the key.
    body: str
    message: str

    @classmethod
    def of(cls, status: int, text: str, body: dict[str, Any], key: str) -> Self:
        error = body.get("error", body)
        fields = error if isinstance(error, dict) else {"message": error}
        # A gateway that has already sent 200 gives the true status in the body.
        if status == 200 and isinstance(fields.get("code"), int):
            status = fields["code"]
        message = str(fields.get("message") or text)
        return cls(status, text, one_line(redact(message, [key]), 200))

    def __str__(self) -> str:
        return f"({self.status}): {self.message}".removesuffix(": ")

    @property
    def is_quota_spent(self) -> bool:
        if self.status in (403, 429) and _NO_QUOTA_IN_WORDS.search(self.body):
            return True
        return self.status == 402 or bool(_NO_QUOTA.search(self.body))

    @property
    def rejects_max_tokens(self) -> bool:
        names_it = self.status in (400, 422) and "max_tokens" in self.body
        return names_it and bool(_NO_MAX_TOKENS.search(self.body))

    def exception(self, variable: str | None) -> FatalError | SubjectError:
        """`variable` is the one whose key was sent."""
        # Moderation objects to one input. To stop there would leave a run that cannot be finished.
        if self.status in (400, 403) and _MODERATED.search(self.body):
            return SubjectError(f"the server refused this input {self}")
        if self.is_quota_spent:
            return FatalError(f"the quota or credit is spent, so renew it and resume {self}")
        if self.status == 401 and variable is None:
            return FatalError("the server wants a key (401); name its variable with api_key_env=")
        if self.status == 401:
            # The server's own words are left out: they tend to quote the key.
            return FatalError(f"the server refused {variable} (401); check it")
        if self.status == 403 and "logprobs" in self.body:
            return FatalError(f"the suite needs log-probabilities, which the server refused {self}")
        if self.status == 403:
            return FatalError(f"the server forbade the request {self}")
        if self.status == 404:
            return FatalError(f"the server has no such model, or its base URL is wrong {self}")
        return SubjectError(f"the server failed {self}")
