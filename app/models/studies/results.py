"""A finished study's trials as figures, and what can be told from them."""

from dataclasses import dataclass
from itertools import combinations

from app.models.errors import BadInput
from app.models.studies.attempt import Attempt, Measures
from app.models.studies.protocol import Protocol, Rule, Trial
from app.models.studies.statistics import ALPHA, PairedTest, holm, paired_test, units_needed
from app.models.studies.store import StudyStore

FOLDING, FLATTENING = "folding", "flattening"
SCRIPTED = "scripted clicks"
_COMPARED = {
    FOLDING: ("success", "iou", "actions_to_finish"),
    FLATTENING: ("success", "coverage", "actions_to_finish"),
}


@dataclass(frozen=True)
class Scored:
    """A trial that counts."""

    trial: Trial
    attempt: Attempt
    measures: Measures
    policy: str
    """As it is to be presented."""
    by_clicks: bool
    kind: str
    figures: dict[str, float]
    """Successes are of type bool."""


@dataclass(frozen=True)
class Comparison:
    kind: str
    figure: str
    first: str
    second: str
    unit: str
    test: PairedTest
    """Of the first less the second."""
    holm_p: float
    units_needed: int

    @property
    def too_few(self) -> bool:
        return self.holm_p >= ALPHA and self.test.units < self.units_needed

    @property
    def finding(self) -> str:
        if self.too_few:
            return f"too few {self.unit}s to tell: it takes at least {self.units_needed}"
        if self.holm_p >= ALPHA:
            return "no difference shown"
        return f"higher for {self.first if self.test.difference > 0 else self.second}"


def presented_names(ledger: StudyStore) -> dict[str, str]:
    """Each policy's name. One scripted trial takes the people's name from all of theirs."""
    study = ledger.protocol.study
    names = {entry.name: entry.name for entry in study.policies}
    if study.people and (study.people.scripted or any(each.scripted for each in ledger.valid().values())):
        names[study.people.name] = SCRIPTED
    return names


def score(ledger: StudyStore) -> list[Scored]:
    if left := len(ledger.pending()):
        raise BadInput(
            f"Results stay hidden until the end, and {left} trials are left. "
            f"Run them, or end the study for good with `foldstation study {ledger.folder} --end`."
        )
    if left := len(ledger.unrated()):
        raise BadInput(f"Results stay hidden until {left} more folds are rated. Open the study in the console.")
    protocol, names, scored = ledger.protocol, presented_names(ledger), []
    for attempt in ledger.valid().values():
        trial, measures = ledger.trial_of(attempt), attempt.measures
        if measures and not trial.practice:
            kind = FLATTENING if protocol.tasks[trial.goal].rule is Rule.COVERAGE else FOLDING
            figures = (_flattening if kind == FLATTENING else _folding)(protocol, trial, attempt, measures)
            figures |= measures.model_dump(include={"actions", "thinking_s", "motion_s"})
            by_clicks = protocol.is_by_person(trial)
            scored.append(Scored(trial, attempt, measures, names[trial.policy], by_clicks, kind, figures))
    order = list(names.values())
    return sorted(scored, key=lambda each: order.index(each.policy))


def compare(scored: list[Scored], seed: int) -> list[Comparison]:
    """Every two policies, over the starts that both have had. All the tests are one family for Holm."""
    found = []
    by_start = {(each.policy, each.trial.start): each for each in scored}
    for kind, figures in _COMPARED.items():
        for first, second in combinations(dict.fromkeys(each.policy for each in scored), 2):
            ones = [each for each in scored if each.policy == first and each.kind == kind]
            pairs = [(one, other) for one in ones if (other := by_start.get((second, one.trial.start)))]
            unit = "participant" if any(each.by_clicks for pair in pairs for each in pair) else "start"
            for figure in figures:
                differences = [
                    (getattr(one.trial, unit), float(one.figures[figure] - other.figures[figure]))
                    for one, other in pairs
                    if figure in one.figures and figure in other.figures
                ]
                if differences:
                    found.append((kind, figure, first, second, unit, paired_test(differences, seed)))
    corrected = holm([row[-1].p for row in found])
    return [Comparison(*row, p, units_needed(len(found))) for row, p in zip(found, corrected, strict=True)]


def _folding(protocol: Protocol, trial: Trial, attempt: Attempt, measures: Measures) -> dict[str, float]:
    task = protocol.tasks[trial.goal]
    passed = bool(attempt.rating or attempt.passed)
    if task.rule is Rule.TRUTH and task.tolerance_m and attempt.worst_mm is not None:
        passed = attempt.worst_mm <= min(1000 * task.tolerance_m, (attempt.idle_mm or float("inf")) / 2)
    success = passed and attempt.ending.is_orderly
    figures = {"success": success, "actions_to_finish": measures.actions if success else task.actions}
    if measures.best_fit_iou is None:
        return {**figures}
    return {**figures, "iou": measures.iou[-1], "best_fit_iou": measures.best_fit_iou}


def _flattening(protocol: Protocol, trial: Trial, attempt: Attempt, measures: Measures) -> dict[str, float]:
    curve, least, orderly = measures.coverage, protocol.study.rules.coverage, attempt.ending.is_orderly
    flat_at = [step for step, coverage in enumerate(curve) if orderly and coverage > least]
    figures: dict[str, float] = {
        "success": len(curve) - 1 in flat_at,
        "best_success": bool(flat_at),
        "actions_to_finish": min(flat_at, default=protocol.tasks[trial.goal].actions),
    }
    for prefix, coverage in (("", curve[-1]), ("best_", max(curve))) if curve else ():
        figures[f"{prefix}coverage"] = coverage
        if curve[0] < 1:
            figures[f"{prefix}improvement"] = (coverage - curve[0]) / (1 - curve[0])
    return figures
