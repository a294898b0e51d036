"""That the defects still fit the code is quicker to see than to plant them."""

from functools import cache

from falsify.run import ROOT, read_defects


@cache
def text_of(name):
    file = ROOT / name
    return file.read_text("utf-8") if file.is_file() else ""


def is_a_test(node):
    file, _, function = node.partition("::")
    name = function.partition("[")[0]
    return name.startswith("test_") and f"def {name}(" in text_of(file)


def test_each_defect_applies_exactly_once():
    defects = read_defects()
    assert defects
    assert [name for name, d in defects.items() if text_of(d["file"]).count(d["old"]) != 1] == []


def test_each_defect_names_one_test_function_that_exists():
    assert [name for name, d in read_defects().items() if not is_a_test(d["tests"])] == []
