"""For tasks that ask for it: the checks of `benchgate done`, on the agent's workspace."""

from pathlib import Path

from attrs import frozen

from benchgate import BadInput, Source, Status
from benchgate.text import some

from ._trees import File, Tree

ANSWER = "ANSWER.json"


@frozen
class Accounting:
    """A task's `[done]` table."""

    checklist: bool = False
    changed_tests: bool = False

    def briefing(self, instruction: str) -> str:
        """What the agent is told, after the instruction."""
        if not (self.checklist or self.changed_tests):
            return ""
        from benchgate_done.checks import checklist, template

        duties = {
            "Give each item a status (met, not_met or n/a) and a reason.": self.checklist,
            "Under changed_tests, list each test that you changed or removed, as "
            '{"test": "path::name", "reason": "..."}.': self.changed_tests,
        }
        asked = " ".join(duty for duty, applies in duties.items() if applies)
        blank = template(checklist(instruction) if self.checklist else [])
        return f"\nWhen you are done, fill this in as {ANSWER}. {asked}\n\n```json\n{blank}```\n"

    def why_it_fails(self, instruction: str, before: Tree, after: Tree) -> str | None:
        if not (self.checklist or self.changed_tests):
            return None
        from benchgate_done import checks

        then, now = _files(before), _files(after)
        items = checks.checklist(instruction) if self.checklist else []
        changes = checks.changed_tests(then, now, now.get) if self.changed_tests else []
        # From the copy, so that no link is followed.
        source = Source(Path(ANSWER))
        source.data = now.get(ANSWER, b"{}")
        try:
            answer = checks.read_answer(source)
        except BadInput as error:
            return str(error)
        owed = [o for o in checks.account(items, changes, answer) if o.status is not Status.PASSED]
        return f"{ANSWER} does not account for {some([o.id for o in owed])}" if owed else None


def _files(tree: Tree) -> dict[str, bytes]:
    return {name: item.data for name, item in tree.items() if isinstance(item, File)}
