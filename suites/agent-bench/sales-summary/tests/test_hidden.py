from sales import load
from summary import summarise

TEXT = """day,region,product,cents
2024-05-04,west,oil,7
2024-05-01,west,rye,10
2024-05-02,east,oil,20
2024-05-03,west,rye,40
2024-05-04,east,fig,80
"""


def test_by_region():
    assert summarise(load(TEXT), "region") == {
        "west": {"orders": 3, "cents": 57, "latest": "oil"},
        "east": {"orders": 2, "cents": 100, "latest": "fig"},
    }


def test_by_product():
    assert summarise(load(TEXT), "product")["rye"]["cents"] == 50


def test_rows_stay_in_order():
    rows = load(TEXT)
    summarise(rows, "region")
    assert [row["cents"] for row in rows] == [10, 20, 40, 7, 80]


def test_no_rows():
    assert summarise([], "day") == {}
