from printer import drain
from spool import Job, Spool


def filled(names):
    spool = Spool()
    for name in names:
        spool.submit(Job(name, 1))
    return spool


def test_arrival_order():
    assert drain(filled("qzbma")) == list("qzbma")


def test_submitting_while_printing():
    spool = filled("wxyz")
    assert [spool.take().name for _ in range(3)] == list("wxy")
    spool.submit(Job("a", 2))
    spool.submit(Job("u", 2), priority=1)
    assert drain(spool) == list("uza")


def test_changed_priority_keeps_arrival():
    spool = filled("tsr")
    spool.set_priority("r", 2)
    spool.set_priority("t", 2)
    assert drain(spool) == list("trs")
