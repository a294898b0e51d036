from index import build_index
from titles import title_of


def test_titles_keep_their_letters():
    assert title_of("site_metrics.csv") == "Site metrics"
    assert title_of("spend_nov.csv") == "Spend nov"


def test_only_the_ending_goes():
    assert title_of("stock_v1.2.csv") == "Stock v1.2"
    assert title_of("old.csv_imports.csv") == "Old.csv imports"


def test_index():
    assert build_index(["visits.csv", "a.txt", "net_VAT.csv"]) == [
        "- [Net VAT](net_VAT.csv)",
        "- [Visits](visits.csv)",
    ]
