"""The run report of SWE-bench's harness."""

from benchgate import BadInput, Outcome, Scorecard, Source, Status

from ._foreign import Foreign, document, require_version, text, unfinished

_LISTS = {
    "resolved_ids": (Status.PASSED, ""),
    "unresolved_ids": (Status.FAILED, ""),
    "empty_patch_ids": (Status.FAILED, "the patch is empty"),
    "error_ids": (Status.ERROR, "the harness could not evaluate it"),
    "incomplete_ids": (Status.PENDING, ""),
}


class SweBench(Foreign):
    """SWE-bench run reports. What was not submitted is pending."""

    name = "swe-bench"

    def knows(self, source: Source) -> bool:
        return document(source, "resolved_ids", "total_instances") is not None

    def convert(self, source: Source) -> Scorecard:
        report = document(source)
        require_version(report.get("schema_version"), 2)
        outcomes = [
            Outcome(text(name), status, detail=detail)
            for key, (status, detail) in _LISTS.items()
            for name in report[key]
        ]
        if report["resolved_instances"] != len(report["resolved_ids"]):
            raise BadInput("resolved_instances disagrees with resolved_ids")
        if (unlisted := report["total_instances"] - len(outcomes)) > 0:
            outcomes.append(unfinished(f"{unlisted:,} more instances were planned"))
        return self.card(source.path.name, outcomes)
