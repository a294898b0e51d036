from audit import audited
from notes import notes_app


def make_app(notes, audit_log):
    return audited(notes_app(notes), audit_log)
