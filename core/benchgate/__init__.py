"""May this replace that? Run two subjects on the same cases, and judge the pair."""

from ._change import RELABELLED, Change
from ._convert import configure, structure
from ._errors import BadInput, Hopeless, Refused, SubjectError, blamed_on, explain
from ._evidence import units_of
from ._files import SIZE_LIMIT, Source, write_text
from ._hooks import Reader, Writer, hookimpl
from ._identity import Identity
from ._job import Executor, Job
from ._judge import describe, judge
from ._metrics import with_metrics
from ._pairing import Comparison, pair
from ._plain import plain
from ._plan import Plan
from ._policy import Policy
from ._project import config_in, find_config
from ._provenance import provenance
from ._registry import plugins
from ._report import Report
from ._rule import Rule, Trial
from ._runner import Run, run
from ._score import DEFAULT_TRUST, Score
from ._scorecard import Definition, Outcome, Scorecard, Status, Usage, digest
from ._secrets import redactor
from ._sections import Chart, Matrix, Ranges, Section, Table
from ._store import dumps, load, loads, save
from ._subject import Function, Spec, Subject, within
from ._suite import Ask, Case, Prompt, Reply, Result, Suite
from ._verdict import Answer, Check, Verdict

__all__ = [
    "DEFAULT_TRUST",
    "RELABELLED",
    "SIZE_LIMIT",
    "Answer",
    "Ask",
    "BadInput",
    "Case",
    "Change",
    "Chart",
    "Check",
    "Comparison",
    "Definition",
    "Executor",
    "Function",
    "Hopeless",
    "Identity",
    "Job",
    "Matrix",
    "Outcome",
    "Plan",
    "Policy",
    "Prompt",
    "Ranges",
    "Reader",
    "Refused",
    "Reply",
    "Report",
    "Result",
    "Rule",
    "Run",
    "Score",
    "Scorecard",
    "Section",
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
    "config_in",
    "configure",
    "describe",
    "digest",
    "dumps",
    "explain",
    "find_config",
    "hookimpl",
    "judge",
    "load",
    "loads",
    "pair",
    "plain",
    "plugins",
    "provenance",
    "redactor",
    "run",
    "save",
    "structure",
    "units_of",
    "with_metrics",
    "within",
    "write_text",
]
