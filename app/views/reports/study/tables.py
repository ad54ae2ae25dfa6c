"""What a study's report tabulates."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from app.models.evaluation.metrics import estimate
from app.models.records.tags import Tag, read_tags
from app.models.studies.attempt import Ending
from app.models.studies.results import FLATTENING, FOLDING, Comparison, Scored, presented_names
from app.models.studies.store import StudyStore
from app.views.reports.study.table import Figure, Table

ALL = "(all)"
_HEADINGS = {
    "success": "Success",
    "best_success": "Success, best step",
    "iou": "IoU",
    "best_fit_iou": "IoU, best fit",
    "coverage": "Coverage",
    "best_coverage": "Coverage, best step",
    "improvement": "Improvement",
    "best_improvement": "Improvement, best step",
    "actions": "Actions",
    "actions_to_finish": "Actions to finish",
    "thinking_s": "Thinking, s",
    "motion_s": "Motion, s",
}
_FIGURES = list(_HEADINGS)
_HEADINGS |= {"p": "p", "holm_p": "p, Holm", "worst_mm": "Worst point, mm", "sha256": "SHA-256", "figure": "Measure"}
_HEADINGS |= {"gap_mm": "Gap, mm"}
_SPREAD = "Successes have their 95% Wilson interval; the other figures are mean ± standard deviation."
_table = partial(Table, headings=_HEADINGS)


def tabulate(ledger: StudyStore, scored: Sequence[Scored], comparisons: Sequence[Comparison]) -> list[Table]:
    """Those that have rows, in the page's order."""
    tables = []
    for kind in (FOLDING, FLATTENING):
        tables += _results(kind, [each for each in scored if each.kind == kind])
    tables += [_comparisons(comparisons), _failures(ledger, scored), _edits(scored), _stand_ins(scored), _voids(ledger)]
    return [table for table in (*tables, _policies(ledger), _trials(scored)) if table.rows]


def grouped(scored: Sequence[Scored], *keys: str) -> dict[tuple[str, ...], list[Scored]]:
    """By policy, in the study's order, and then by these fields of the trial."""
    groups = defaultdict(list)
    for each in sorted(scored, key=lambda each: each.trial.start):
        groups[each.policy, *(getattr(each.trial, key) for key in keys)].append(each)
    policies = list(dict.fromkeys(each.policy for each in scored))
    return dict(sorted(groups.items(), key=lambda group: policies.index(group[0][0])))


def _results(kind: str, scored: Sequence[Scored]) -> list[Table]:
    def rows(chosen: Sequence[Scored], *keys: str) -> list[dict[str, Any]]:
        groups = grouped(chosen, *keys).items()
        return [dict(zip(("policy", *keys), names, strict=True)) | _summary(group) for names, group in groups]

    def several(key: str) -> bool:
        return len({getattr(each.trial, key) for each in scored}) > 1

    title, totals = kind.capitalize(), [row | {"goal": ALL} for row in rows(scored)] if several("goal") else []
    by_cloth = rows(scored, "goal", "cloth") if several("cloth") else []
    by_person = rows([each for each in scored if each.by_clicks], "participant") if several("participant") else []
    return [
        _table(kind, title, _SPREAD, rows(scored, "goal") + totals),
        _table(f"{kind}-by-cloth", f"{title} by cloth", "", by_cloth),
        _table(f"{kind}-by-participant", f"{title} by participant", "", by_person),
    ]


def _summary(group: Sequence[Scored]) -> dict[str, Figure]:
    columns = {key: [each.figures[key] for each in group if key in each.figures] for key in _FIGURES}
    return {key: _figure(key, values) for key, values in columns.items() if values}


def _figure(key: str, values: Sequence[float]) -> Figure:
    mean, low, high = estimate(values, key)
    numbers: dict[str, float | None] = {"": mean, "_low": low, "_high": high, "_n": len(values)}
    if key.endswith("success"):
        return Figure(f"{sum(values)}/{len(values)} = {mean:.0%} ({low:.0%}–{high:.0%})", numbers)
    digits = 1 if key.startswith("actions") or key.endswith("_s") else 3
    if len(values) == 1:
        return Figure(f"{mean:.{digits}f}", numbers | {"_low": None, "_high": None, "_sd": None})
    deviation = float(np.std(values, ddof=1))
    return Figure(f"{mean:.{digits}f} ± {deviation:.{digits}f}", numbers | {"_sd": deviation})


def _comparisons(comparisons: Sequence[Comparison]) -> Table:
    def row(each: Comparison) -> dict[str, Any]:
        test, (low, high) = each.test, each.test.interval or (None, None)
        interval = f" ({low:+z.3f} to {high:+z.3f})" if test.interval else ""
        return {
            "task": each.kind,
            "figure": _HEADINGS[each.figure],
            "first": each.first,
            "second": each.second,
            "pairs": test.pairs,
            "resampled": Figure(f"{test.units} {each.unit}{'s' * (test.units > 1)}", {"": test.units}),
            "difference": Figure(
                f"{test.difference:+z.3f}{interval}", {"": test.difference, "_low": low, "_high": high}
            ),
            "p": Figure(f"{test.p:.2g}", {"": test.p}),
            "holm_p": Figure(f"{each.holm_p:.2g}", {"": each.holm_p}),
            "finding": each.finding,
        }

    note = (
        "The first less the second, over trials from the same start, with a 95% bootstrap interval. p is from a "
        "two-sided sign-flip test, and Holm's correction covers every row. Where one side is clicks, whole "
        "participants are resampled. No difference shown is not evidence that there is none."
    )
    return _table("comparisons", "Paired tests", note, [row(each) for each in comparisons])


def _failures(ledger: StudyStore, scored: Sequence[Scored]) -> Table:
    def causes(each: Scored) -> set[str]:
        tags: set[str] = {tag for tags in read_tags(ledger.session_of(each.attempt)).values() for tag in tags}
        return (tags if each.attempt.ending.is_orderly else tags | {each.attempt.ending}) or {"untagged"}

    groups = grouped([each for each in scored if not each.figures["success"]])
    counts = {name: Counter(cause for each in group for cause in causes(each)) for (name,), group in groups.items()}
    met = [str(cause) for cause in (*Tag, *Ending, "untagged") if any(cause in each for each in counts.values())]
    rows = [
        {"policy": name, "failures": len(group)} | {cause: counts[name][cause] for cause in met}
        for (name,), group in groups.items()
    ]
    note = "A trial counts once under each of its tags. Tag a trial by opening its session in replay."
    return _table("failures", "Failures by tag", note, rows)


def _edits(scored: Sequence[Scored]) -> Table:
    keys = ("actions", "edited_actions", "changes", "refusals")
    rows = [
        {"policy": name} | {key: sum(getattr(each.measures, key) for each in group) for key in keys}
        for (name,), group in grouped(scored).items()
    ]
    note = "Totals. Edited actions are a policy's, changed by the operator; changes are clicks, drags and undoing."
    return _table("edits", "Operator edits", note, rows)


def _stand_ins(scored: Sequence[Scored]) -> Table:
    rows = []
    for (policy,), trials in grouped(scored).items():
        measures = [each.attempt.measures for each in trials if each.attempt.measures]
        handed = sum((Counter(each.handed_over) for each in measures), Counter())
        total = sum(each.actions for each in measures)
        rows += [{"policy": policy, "acted_by": name, "made": count, "of": total} for name, count in handed.items()]
    return _table("stand-ins", "Actions by another network", "They count towards the policy's figures.", rows)


def _voids(ledger: StudyStore) -> Table:
    names = presented_names(ledger)
    rows = [
        {
            "trial": each.trial,
            "policy": names[ledger.trial_of(each).policy],
            "session": each.session,
            "reason": each.reason,
        }
        for each in ledger.attempts.values()
        if each.ending is Ending.VOID
    ]
    return _table("voids", "Void attempts", "They are in no figure. Their trials were due to be run again.", rows)


def _policies(ledger: StudyStore) -> Table:
    protocol = ledger.protocol
    rows = [
        {"policy": shown, "code_name": protocol.code_names.get(name), "file": file, "sha256": sha256}
        for name, shown in presented_names(ledger).items()
        for file, sha256 in protocol.sha256[name].items()
    ]
    return _table("policies", "Code names and hashes", "The network flow follows the sub-goals in every trial.", rows)


def _trials(scored: Sequence[Scored]) -> Table:
    def row(each: Scored) -> Mapping[str, Any]:
        trial, attempt = each.trial, each.attempt
        told = attempt.model_dump(include={"match", "gap_mm", "worst_mm", "rating"}, exclude_none=True)
        return {
            "trial": trial.number,
            "policy": each.policy,
            **trial.model_dump(include={"goal", "cloth", "start", "participant"}, exclude_none=True),
            "session": attempt.session,
            "ending": attempt.ending,
            **{key: each.figures[key] for key in _FIGURES if key in each.figures},
            **told,
            "reason": attempt.reason,
        }

    return _table(
        "trials", "Every trial", "", [row(each) for each in sorted(scored, key=lambda each: each.trial.number)]
    )
