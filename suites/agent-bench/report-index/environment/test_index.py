from index import build_index


def test_only_reports_are_listed():
    assert build_index(["notes.txt", "profit.csv"]) == ["- [Profit](profit.csv)"]
