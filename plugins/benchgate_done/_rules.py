"""The rules of `benchgate done`."""

from benchgate import BadInput, Check, Outcome, RowRule, Status, Trial
from benchgate.text import count, some

SUITE = "done"
# Every card has this row, so that work which owes nothing is still a run that happened.
COMPARED = "(tests compared)"


class _OfOneCard(RowRule):
    def owed(self, trial: Trial) -> list[Outcome]:
        if trial.card.suite != SUITE or trial.base is not None:
            raise BadInput("it judges one scorecard of `benchgate done`, alone")
        return [outcome for outcome in trial.card.outcomes if outcome.id != COMPARED]


def _not_met(owed: list[Outcome]) -> list[str]:
    return [outcome.id for outcome in owed if outcome.values.get("status") == "not_met"]


class Accounted(_OfOneCard):
    """For `done`: every item has a status and a reason, and every changed test a reason."""

    name = "accounted"

    def check(self, trial: Trial) -> Check:
        owed = self.owed(trial)
        if missing := [outcome.id for outcome in owed if outcome.status is not Status.PASSED]:
            finding = f"{some(missing, 20)} not accounted for."
            return self.fails(finding, advice="Mend the answer for each.")
        if unmet := _not_met(owed):
            return self.passes(
                f"all is accounted for, with {some(unmet, 20)} not met", label="partial"
            )
        if owed:
            return self.passes(f"{count(len(owed), 'thing')} accounted for")
        return self.passes(f"nothing is owed ({trial.card.outcomes[0].detail})")


class AllMet(_OfOneCard):
    """For `done`: no item is `not_met`."""

    name = "all-met"

    def check(self, trial: Trial) -> Check:
        if unmet := _not_met(self.owed(trial)):
            return self.fails(f"{some(unmet, 20)} not met.", advice="Finish the work.")
        return self.passes("no item is marked not met")
