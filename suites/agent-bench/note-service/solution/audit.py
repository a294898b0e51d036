from io import BytesIO

from web import read_body

PREVIEW = 32


def audited(app, log):
    """Log (method, start of body) for every request. The input stream need not be seekable."""

    def wrapper(environ, start_response):
        body = read_body(environ)
        environ["wsgi.input"] = BytesIO(body)
        log.append((environ["REQUEST_METHOD"], body[:PREVIEW]))
        return app(environ, start_response)

    return wrapper
