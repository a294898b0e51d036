from printer import drain
from spool import Job, Spool


def test_urgent_first():
    spool = Spool()
    spool.submit(Job("draft", 9))
    spool.submit(Job("ticket", 1), priority=0)
    assert drain(spool) == ["ticket", "draft"]
