from links import build_url
from search import next_link, read_search


def test_terms_survive():
    for terms in ["R&D", "c++", "size #4", "100%25", "a=b é"]:
        link = next_link({"q": terms, "tag": [], "page": 4})
        assert read_search(link) == {"q": terms, "tag": [], "page": 5}


def test_tags_survive():
    link = next_link({"q": "tea", "tag": ["b&b", "18+"], "page": 1})
    assert read_search(link)["tag"] == ["b&b", "18+"]


def test_plain_links():
    assert build_url("/a", {"x": 0, "y": None}) == "https://example.com/a?x=0"
    assert build_url("/a", {"y": None}) == "https://example.com/a"
