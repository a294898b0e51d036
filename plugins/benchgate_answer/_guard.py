"""The guard of judge-check."""

from benchgate import Check, Rule, Trial
from benchgate.text import percent


class BeatsAFixedGrade(Rule):
    """Guard: a judge agrees with the known grades more often than one fixed grade would."""

    name = "beats-a-fixed-grade"
    guard = True

    def check(self, trial: Trial) -> Check:
        metrics = trial.card.metrics
        if (fixed := metrics.get("agreement_of_one_fixed_grade")) is None:
            return self.refuses("it takes a run of judge-check in which the judge gave a grade.")
        found = f"it agrees on {percent(metrics['agreement'])}, one fixed grade on {percent(fixed)}"
        if metrics["agreement"] > fixed:
            return self.passes(found)
        return self.fails(f"{found}.", "Improve the judge, or add cases with other grades.")
