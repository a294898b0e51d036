"""Errors, in the forms that servers give them."""

import json
import time
from email.utils import formatdate

import pytest

from benchgate import FatalError
from benchgate_builtin.models.failures import failure_in

KEY = "a-worthless-key-1234"


def failure(status, body=b"", headers=None):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return failure_in(status, headers or {}, data, KEY)


def error(message="no", **fields):
    return {"error": {"message": message, **fields}}


@pytest.mark.parametrize(
    "body",
    [b"", b'<p class="error">', {"error": None}, {"choices": [{"text": "error"}]}, ["error"]],
)
def test_an_answer_is_no_failure(body):
    assert failure(200, body) is None


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (302, b"", "(302)"),
        (502, b"<p>\xff</p>", "(502): <p>\ufffd</p>"),
        (400, [error(f"not {KEY}")], "(400): not [redacted]"),
        (400, {"error": "no"}, "(400): no"),
        (200, error(code=429), "(429): no"),
        (200, error(code="503"), "(503): no"),
        (200, error(code=7), "(200): no"),
        (200, error(type="overloaded_error"), "(529): no"),
        (200, {"choices": [error(code=502)]}, "(502): no"),
        (200, {"choices": [{"finish_reason": "error"}]}, "(200): the answer ended in an error"),
    ],
)
def test_a_failure_has_its_true_status(status, body, said):
    assert str(failure(status, body)) == said
    assert KEY not in repr(failure(status, body))


@pytest.mark.parametrize(
    ("status", "body", "headers", "kind"),
    [
        (429, b"", {}, "is_limit"),
        (529, b"", {"x-should-retry": "true"}, "is_limit"),
        (503, b"", {"retry-after": "1"}, "is_limit"),
        (503, error("Loading model"), {}, "is_limit"),
        (503, [error("The model is overloaded.")], {}, "is_limit"),
        (503, error("no upstream"), {}, "is_passing"),
        (408, b"", {}, "is_passing"),
        (400, b"", {"x-should-retry": "true"}, "is_passing"),
        (200, {"choices": [error(code=502) | {"text": "usage_limit"}]}, {}, "is_passing"),
        (500, b"", {"x-should-retry": "false"}, None),
        (429, error("Request too large for m on tokens per min"), {}, None),
        (429, error(code="insufficient_quota"), {}, "is_quota_spent"),
        (401, b"", {"x-should-retry": "true"}, "is_bad_key"),
        (400, [error(details=[{"reason": "API_KEY_INVALID"}])], {}, "is_bad_key"),
        (400, {"error": "Incorrect%20API%20key%20provided"}, {}, "is_bad_key"),
        (400, error("cannot read 'Incorrect API key'"), {}, None),
    ],
)
def test_a_failure_is_of_one_kind_at_most(status, body, headers, kind):
    found = failure(status, body, headers)
    kinds = ("is_limit", "is_passing", "is_quota_spent", "is_bad_key")
    assert [name for name in kinds if getattr(found, name)] == ([kind] if kind else [])


def test_a_bad_key_is_fatal_and_is_not_quoted():
    raised = failure(400, error("Incorrect API key provided: a-***34")).exception("XAI_KEY")
    assert isinstance(raised, FatalError)
    assert str(raised) == "the server refused XAI_KEY (400); check it"


def limits(requests, tokens):
    return {
        "x-ratelimit-remaining-requests": requests,
        "x-ratelimit-reset-requests": "120ms",
        "x-ratelimit-remaining-tokens": tokens,
        "x-ratelimit-reset-tokens": "6m0s",
    }


@pytest.mark.parametrize(
    ("body", "headers", "wait"),
    [
        (b"", {"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        (b"Try again in 9s", {"retry-after": "2"}, 2),
        (b"", {"retry-after": formatdate(0)}, 0),
        ([error(details=[{"retryDelay": "25s"}])], {}, 25),
        (error("Please try again in 1m2.5s. Thanks"), {}, 62.5),
        (error("Please try again in 20ms."), {}, 0.02),
        (error("Please retry after 6 seconds."), {"retry-after": "nan"}, 6),
        (b"", limits("0", "9"), 0.12),
        (b"", limits("0", "0"), 360),
        (b"", limits("1", "9"), None),
        *((b"", {"retry-after": bad}, None) for bad in ("inf", "-1", "soon", "9" * 400)),
    ],
)
def test_the_wait_that_is_asked_for(body, headers, wait):
    assert failure(429, body, headers).wait == pytest.approx(wait)


def test_a_wait_until_a_date():
    date = formatdate(time.time() + 100, usegmt=True)
    assert 90 < failure(429, headers={"retry-after": date}).wait <= 100
