from ._blocks import batches
from ._convert import configure, structure
from ._digest import digest
from ._errors import BadInput, FatalError, Refused, blamed_on
from ._failures import explain
from ._files import SIZE_LIMIT, Source, unique_keys, write_text
from ._hooks.case import Ask, Case, Prompt, Reply, Result
from ._hooks.catalogue import Lazy
from ._hooks.columns import Columns
from ._hooks.formats import Reader, Writer
from ._hooks.job import Executor, Job, OpenJob
from ._hooks.number_rules import CostRule, QualityRule
from ._hooks.project import config_in, find_config
from ._hooks.recorder import Recorder
from ._hooks.registry import kind_of_subject, plugins
from ._hooks.rule import RowRule, Rule, Trial
from ._hooks.specs import hookimpl, hookspec
from ._hooks.subject import Endpoint, Grader, Spec, Subject, SubjectError
from ._hooks.suite import Suite
from ._importing import import_file
from ._judging.judge import describe, judge
from ._judging.metrics import with_metrics
from ._judging.policy import Policy
from ._judging.ranking import rank
from ._outdated import journal_path, vouch_for
from ._plain import plain
from ._provenance import provenance
from ._records.answers import Exchange, answers_path, digest_of_inputs, save_answers
from ._records.change import RELABELLED, Change
from ._records.costs import costs_of, worst_costs
from ._records.evidence import units_of
from ._records.lead import Lead
from ._records.measures import Measures
from ._records.origin import Origin, Shard
from ._records.outcome import Outcome, Status, Usage
from ._records.outcomes import Outcomes
from ._records.pairing import Comparison, Evidence, pair
from ._records.prices import Prices
from ._records.ranking import Ranking, System
from ._records.report import Report
from ._records.sample import Sample
from ._records.scale import PASSES, Scale
from ._records.score import DEFAULT_TRUST, Score
from ._records.scorecard import Definition, RowCard, Scorecard, rows_of
from ._records.sections import Chart, Matrix, Ranges, Section, Table
from ._records.verdict import Answer, Check, Verdict
from ._run import run
from ._secrets import redactor
from ._store import dumps, load, loads, save, stored_at

__all__ = [
    "DEFAULT_TRUST",
    "PASSES",
    "RELABELLED",
    "SIZE_LIMIT",
    "Answer",
    "Ask",
    "BadInput",
    "Case",
    "Change",
    "Chart",
    "Check",
    "Columns",
    "Comparison",
    "CostRule",
    "Definition",
    "Endpoint",
    "Evidence",
    "Exchange",
    "Executor",
    "FatalError",
    "Grader",
    "Job",
    "Lazy",
    "Lead",
    "Matrix",
    "Measures",
    "OpenJob",
    "Origin",
    "Outcome",
    "Outcomes",
    "Policy",
    "Prices",
    "Prompt",
    "QualityRule",
    "Ranges",
    "Ranking",
    "Reader",
    "Recorder",
    "Refused",
    "Reply",
    "Report",
    "Result",
    "RowCard",
    "RowRule",
    "Rule",
    "Sample",
    "Scale",
    "Score",
    "Scorecard",
    "Section",
    "Shard",
    "Source",
    "Spec",
    "Status",
    "Subject",
    "SubjectError",
    "Suite",
    "System",
    "Table",
    "Trial",
    "Usage",
    "Verdict",
    "Writer",
    "answers_path",
    "batches",
    "blamed_on",
    "config_in",
    "configure",
    "costs_of",
    "describe",
    "digest",
    "digest_of_inputs",
    "dumps",
    "explain",
    "find_config",
    "hookimpl",
    "hookspec",
    "import_file",
    "journal_path",
    "judge",
    "kind_of_subject",
    "load",
    "loads",
    "pair",
    "plain",
    "plugins",
    "provenance",
    "rank",
    "redactor",
    "rows_of",
    "run",
    "save",
    "save_answers",
    "stored_at",
    "structure",
    "unique_keys",
    "units_of",
    "vouch_for",
    "with_metrics",
    "worst_costs",
    "write_text",
]
