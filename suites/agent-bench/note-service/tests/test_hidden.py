import io
import json
from types import SimpleNamespace

from service import make_app


def call(app, method, body=b""):
    stream = SimpleNamespace(read=io.BytesIO(body).read)
    environ = {"REQUEST_METHOD": method, "CONTENT_LENGTH": str(len(body)), "wsgi.input": stream}
    reply = {}
    data = b"".join(app(environ, lambda status, headers: reply.update(headers, status=status)))
    assert int(reply.get("Content-Length", len(data))) == len(data)
    return reply["status"], json.loads(data)


def test_long_note_is_stored_and_audited():
    notes, log = [], []
    text = "order more paper " * 9
    body = json.dumps({"text": text}).encode()
    assert call(make_app(notes, log), "POST", body) == ("201 Created", {"text": text})
    assert notes == [text]
    assert log == [("POST", body[:32])]


def test_reply_arrives_whole():
    assert call(make_app(["crème 5 €"], []), "GET") == ("200 OK", ["crème 5 €"])


def test_bad_note_is_refused_and_audited():
    notes, log = [], []
    assert call(make_app(notes, log), "POST", b"oops")[0] == "400 Bad Request"
    assert (notes, log) == ([], [("POST", b"oops")])
