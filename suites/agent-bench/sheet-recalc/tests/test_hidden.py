from sheet import Sheet


def make(**cells):
    sheet = Sheet()
    for name, content in cells.items():
        sheet.set(name, content)
    return sheet


def test_long_chain():
    sheet = make(Q="P + 2", R="Q + Q", S="R + 1")
    assert sheet.get("S") == 5
    sheet.set("P", 7)
    assert sheet.get("S") == 19


def test_input_read_first():
    sheet = make(P=4, Q="P + 1", R="P + 2")
    assert [sheet.get(name) for name in "PQR"] == [4, 5, 6]
    sheet.set("P", 20)
    assert [sheet.get(name) for name in "RQ"] == [22, 21]


def test_unaffected_cells_stay_cached():
    sheet = make(P=1, X=5, Q="P + 1")
    sheet.get("Q")
    sheet.set("Q", "X + 1")
    assert sheet.get("Q") == 6
    sheet.set("P", 2)
    before = sheet.evaluations
    assert sheet.get("Q") == 6
    assert sheet.evaluations == before
