from urllib.parse import parse_qs, urlsplit

from links import build_url


def read_search(url):
    query = parse_qs(urlsplit(url).query)
    return {
        "q": query.get("q", [""])[0],
        "tag": query.get("tag", []),
        "page": int(query.get("page", ["1"])[0]),
    }


def next_link(search):
    return build_url("/search", {**search, "page": search["page"] + 1})
