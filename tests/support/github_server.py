"""A loopback server with one private repository: GitHub's REST API, and git over HTTP."""

import json
import os
import re
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qs, urlsplit

TOKEN = "ghs_canary0canary0canary0canary0canary0"
BASIC = b64encode(f"x-access-token:{TOKEN}".encode()).decode()
BOT = "github-actions[bot]"
REPOSITORY, NUMBER = "team/app", 7


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        url = urlsplit(self.path)
        if url.path.startswith("/api/"):
            with self.server.lock:
                status, data, headers = self._api(url, json.loads(body or "{}"))
            self._send(status, b"" if data is None else json.dumps(data).encode(), headers)
        else:
            self._git(url, body)

    do_GET = do_POST = do_PATCH = do_DELETE = _serve

    def _api(self, url, fields):
        server = self.server
        path = url.path.removeprefix(f"/api/repos/{REPOSITORY}/")
        server.calls.append((self.command, path))
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}, {}
        if fault := server.fault(self.command, path, fields):
            return fault
        if self.command != "GET" and server.is_read_only:
            return 403, {"message": "Resource not accessible by integration"}, {}
        if len(fields.get("body", "")) > 65536:
            return 422, {"message": "Body is too long (maximum is 65536 characters)"}, {}
        if path == f"pulls/{NUMBER}":
            return 200, {"head": {"sha": server.head}}, {}
        if path == f"issues/{NUMBER}/labels":
            return self._page([{"name": name} for name in server.labels], url)
        if path == f"issues/{NUMBER}/comments" and self.command == "GET":
            return self._page(server.comments, url)
        if path == f"issues/{NUMBER}/comments":
            return 201, server.add_comment(BOT, fields["body"]), {}
        for comment in server.comments:
            if path == f"issues/comments/{comment['id']}" and self.command == "PATCH":
                comment["body"] = fields["body"]
                return 200, comment, {}
            if path == f"issues/comments/{comment['id']}" and self.command == "DELETE":
                server.comments.remove(comment)
                return 204, None, {}
        return 404, {"message": "Not Found"}, {}

    def _page(self, items, url):
        query = parse_qs(url.query)
        size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
        last = max(-(-len(items) // size), 1)
        pages = {"prev": page - 1, "next": page + 1, "last": last, "first": 1}
        links = [
            f'<{self.server.url}{url.path}?per_page={size}&page={number}>; rel="{name}"'
            for name, number in pages.items()
            if 1 <= number <= last and number != page
        ]
        headers = {"Link": ", ".join(links)} if links else {}
        return 200, items[(page - 1) * size : page * size], headers

    def _git(self, url, body):
        if [each.lower() for each in self.headers.get_all("Authorization", [])] != [
            f"basic {BASIC}".lower()
        ]:
            self._send(401, b"", {"WWW-Authenticate": 'Basic realm="GitHub"'})
            return
        env = {
            "GIT_PROJECT_ROOT": str(self.server.store),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "PATH_INFO": url.path.removeprefix(f"/{REPOSITORY}"),
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
        }
        command = ["git", "http-backend"]
        done = subprocess.run(command, input=body, env=os.environ | env, capture_output=True)
        head, _, data = done.stdout.partition(b"\r\n\r\n")
        headers = dict(re.findall(r"(.+?): (.*?)(?:\r\n|$)", head.decode()))
        self._send(int(headers.pop("Status", "200")[:3]), data, headers)

    def _send(self, status, data, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class GitHub(ThreadingHTTPServer):
    """`fault` may answer a call in the API's place, with a status, data and headers."""

    def __init__(self, store):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.store, self.lock, self._ids = store, threading.Lock(), count(1000)
        self.comments, self.labels, self.calls = [], [], []
        self.head, self.is_read_only = "", False
        self.fault = lambda method, path, fields: None

    def add_comment(self, author, body):
        self.comments.append({"id": next(self._ids), "user": {"login": author}, "body": body})
        return self.comments[-1]

    def fail_once(self, method, answer):
        answers = [answer]
        self.fault = lambda asked, *_: answers.pop() if answers and asked == method else None

    @property
    def comment(self):
        """The text of the only one that the workflow's token wrote."""
        [ours] = [each for each in self.comments if each["user"] == {"login": BOT}]
        return ours["body"]


@contextmanager
def serving(store):
    with GitHub(store) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
