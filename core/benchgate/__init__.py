"""May this replace that? Run two subjects on the same cases, and judge the pair."""

from ._convert import structure
from ._errors import BadInput, Refused, SubjectError, blamed_on, explain
from ._files import Source, write_text
from ._hooks import Reader, Writer, hookimpl
from ._job import Executor, Job
from ._judge import describe, judge
from ._pairing import Comparison, pair
from ._policy import Policy
from ._provenance import provenance, redactor
from ._registry import plugins
from ._report import Report
from ._rule import Rule, Trial
from ._runner import Plan, run
from ._score import DEFAULT_TRUST, Score
from ._scorecard import Definition, Outcome, Scorecard, Status, Usage, digest
from ._store import dumps, load, save
from ._subject import Spec, Subject
from ._suite import Ask, Case, Reply, Result, Suite
from ._verdict import Answer, Check, Table, Verdict

__all__ = [
    "DEFAULT_TRUST",
    "Answer",
    "Ask",
    "BadInput",
    "Case",
    "Check",
    "Comparison",
    "Definition",
    "Executor",
    "Job",
    "Outcome",
    "Plan",
    "Policy",
    "Reader",
    "Refused",
    "Reply",
    "Report",
    "Result",
    "Rule",
    "Score",
    "Scorecard",
    "Source",
    "Spec",
    "Status",
    "Subject",
    "SubjectError",
    "Suite",
    "Table",
    "Trial",
    "Usage",
    "Verdict",
    "Writer",
    "blamed_on",
    "describe",
    "digest",
    "dumps",
    "explain",
    "hookimpl",
    "judge",
    "load",
    "pair",
    "plugins",
    "provenance",
    "redactor",
    "run",
    "save",
    "structure",
    "write_text",
]
