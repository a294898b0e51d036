"""A loopback server that speaks the three APIs of OpenAI and Anthropic, whole or streamed."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SENT, CACHED, RECEIVED = 100, 40, 10


def _completion(model, message, streams, with_usage):
    usage = {"prompt_tokens": SENT, "completion_tokens": RECEIVED, "total_tokens": SENT + RECEIVED}
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    head = {"id": "c", "object": "chat.completion", "created": 1, "model": model}
    choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    if not streams:
        return [head | {"choices": [choice | {"message": message}], "usage": usage}]
    events = [
        head | {"choices": [{"index": 0, "delta": message}]},
        head | {"choices": [choice | {"delta": {}}]},
    ]
    return events + [head | {"choices": [], "usage": usage}] * with_usage


def _response(model, message, streams, _):
    usage = {
        "input_tokens": SENT,
        "output_tokens": RECEIVED,
        "input_tokens_details": {"cached_tokens": CACHED},
    }
    output = [
        {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": message["content"]}],
        }
    ]
    whole = {
        "id": "resp_1",
        "object": "response",
        "model": model,
        "output": output,
        "usage": usage,
        "error": None,
    }
    if not streams:
        return [whole]
    return [
        {"type": "response.created", "response": whole | {"output": [], "usage": None}},
        {"type": "response.output_text.delta", "delta": message["content"]},
        {"type": "response.completed", "response": whole},
    ]


def _message(model, message, streams, _):
    usage = {
        "input_tokens": 50,
        "cache_creation_input_tokens": 10,
        "cache_read_input_tokens": CACHED,
    }
    block = {"type": "text", "text": message["content"]}
    whole = {"id": "m", "type": "message", "role": "assistant", "model": model}
    if not streams:
        return [whole | {"content": [block], "usage": usage | {"output_tokens": RECEIVED}}]
    return [
        {
            "type": "message_start",
            "message": whole | {"content": [], "usage": usage | {"output_tokens": 1}},
        },
        {"type": "content_block_start", "index": 0, "content_block": block | {"text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": block | {"type": "text_delta"}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"output_tokens": RECEIVED},
        },
        {"type": "message_stop"},
    ]


_APIS = {"/v1/chat/completions": _completion, "/v1/responses": _response, "/v1/messages": _message}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append((self.path, self.headers, None))
        self._send(200, "application/json", '{"data": []}')

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.seen.append((self.path, self.headers, body))
        said = server.answer(body)
        if isinstance(said, int):
            error = json.dumps({"error": {"message": f"no: {self.headers['Authorization']}"}})
            return self._send(said, "application/json", error)
        message = {"role": "assistant"} | (said if isinstance(said, dict) else {"content": said})
        with_usage = body.get("stream_options", {}).get("include_usage", False)
        events = server.edit(
            _APIS[self.path.partition("?")[0]](
                body["model"], message, body.get("stream"), with_usage
            )
        )
        server.served += 1
        if not body.get("stream"):
            return self._send(200, "application/json", json.dumps(events[0]))
        named = (f"event: {each['type']}\n" if "type" in each else "" for each in events)
        text = "".join(
            f"{name}data: {json.dumps(each)}\n\n" for name, each in zip(named, events, strict=True)
        )
        return self._send(200, "text/event-stream", text)

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(text.encode()))
        self.send_header("Location", "/v1/elsewhere")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class ModelServer(ThreadingHTTPServer):
    """`answer` gives a request's text, its message or a status; `edit` may change the events."""

    request_queue_size = 512

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen, self.served = [], 0
        self.answer, self.edit = lambda body: "hello", lambda events: events


@contextmanager
def serving():
    with ModelServer() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
