"""lm-evaluation-harness's `--log_samples` output."""

import json
import re
from pathlib import Path
from typing import Any

from benchgate import BadInput, Outcome, Scorecard, Source, digest

from ._foreign import Foreign, choose, document, scored, text, threshold, unfinished

_SAMPLES = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-\d\d-\d\dT[\d.-]+)\.jsonl")


class LmEval(Foreign):
    """lm-eval: a folder, its results file, or a samples file."""

    name = "lm-eval"
    choices = ("task", "run", "filter", "metric", "threshold")

    def knows(self, source: Source) -> bool:
        if source.path.is_dir():
            return bool(_sample_files(source.path))
        first = source.data[: 2**24].partition(b"\n")[0]
        is_samples = b'"doc_id"' in first and b'"filtered_resps"' in first
        return is_samples or document(source, "results", "n-samples") is not None

    def convert(self, source: Source) -> Scorecard:
        file = _chosen_file(source)
        rows = [_kept(line, number) for number, line in file.lines()]
        chosen = choose(source, "filter", (row["filter"] for row in rows))
        rows, least = [row for row in rows if row["filter"] == chosen], threshold(source)
        metric = choose(source, "metric", (name for row in rows for name in row["scores"]))
        outcomes = [
            Outcome(
                row["id"], scored(row["id"], row["scores"][metric], least), digest=row["digest"]
            )
            for row in rows
        ]
        named = _SAMPLES.fullmatch(file.path.name)
        task, results = named and named["task"], _results_beside(file.path)
        if results.get("higher_is_better", {}).get(task, {}).get(metric) is False:
            raise BadInput(f"for {metric} lower is better, so it has no passes; choose another")
        planned = results.get("n-samples", {}).get(task, {}).get("effective", len(outcomes))
        if planned > len(outcomes):
            outcomes.append(unfinished(f"{planned - len(outcomes):,} more samples were planned"))
        subject = results.get("model_name") or source.path.name
        return self.card(subject, outcomes, filter=chosen, metric=metric, threshold=least)


def _sample_files(folder: Path) -> list[Path]:
    """lm-eval writes into a folder for the model, within the one that it is given."""
    found = [*folder.glob("samples_*.jsonl"), *folder.glob("*/samples_*.jsonl")]
    return sorted(path for path in found if _SAMPLES.fullmatch(path.name))


def _chosen_file(source: Source) -> Source:
    if source.path.is_dir():
        files, top = _sample_files(source.path), source.path
    elif document(source, "results", "n-samples"):
        time, top = source.path.stem.removeprefix("results"), source.path.parent
        files = [path for path in _sample_files(top) if path.stem.endswith(time)]
    else:
        return source
    if not files:
        raise BadInput("has no samples beside it; run lm-eval with --log_samples")
    tasks = {path: path.stem.removeprefix("samples_").rpartition("_")[0] for path in files}
    task = choose(source, "task", tasks.values())
    runs = {str(path.relative_to(top)): path for path in files if tasks[path] == task}
    return Source(runs[choose(source, "run", runs)])


def _results_beside(samples: Path) -> Any:
    results = samples.with_name(f"results_{samples.stem.rpartition('_')[2]}.json")
    return json.loads(Source(results).text) if results.is_file() else {}


def _kept(line: str, number: int) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except ValueError:
        raise BadInput(f"line {number} of the samples is not JSON; was the file cut off?") from None
    return {
        "id": text(row["doc_id"]),
        "filter": row.get("filter", "none"),
        "scores": {name: row[name] for name in row["metrics"]},
        "digest": digest(row["doc_hash"], row["prompt_hash"], row["target_hash"]),
    }
