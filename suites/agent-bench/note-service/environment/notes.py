import json

from web import read_body, respond


def notes_app(notes):
    def app(environ, start_response):
        if environ["REQUEST_METHOD"] == "GET":
            return respond(start_response, "200 OK", notes)
        try:
            text = json.loads(read_body(environ))["text"]
        except (ValueError, KeyError, TypeError):
            return respond(start_response, "400 Bad Request", {"error": "expected a note"})
        notes.append(text)
        return respond(start_response, "201 Created", {"text": text})

    return app
