"""Each scorer of a pass/fail question against the reviewers, with the sample weighted back to all the outputs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from evaluations.corpus.selection import is_skewed_by_sample, skewing_sample
from evaluations.models import Placement, Prediction, Sample
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.probes import probe_results
from evaluations.reports.figures.scopes import Scope, question_scopes
from evaluations.reports.reading.columns import Codes, integers, one_of, positions, read_columns
from evaluations.reports.reading.outputs import read_outputs
from evaluations.reports.reading.rows import Rows, Run
from evaluations.reports.sections import Json
from evaluations.schemes.scorers import is_pass_fail, passes
from evaluations.scoring.verdicts import FAULT_WORDS, FAULTS
from evaluations.stats.clusters import Ints, Mask
from evaluations.stats.codes import NONE
from evaluations.stats.estimate import Estimate
from evaluations.stats.proportions import proportion
from evaluations.stats.scorer_audit import Outputs, audit_scorer, corrected_pass_rate
from evaluations.stats.scorer_sample import STRATA

LISTS = FAULT_WORDS | {
    "outside_sample": "Disagrees with reviewers, outside the random sample",
    "no_verdict": "No verdict",
    "conflicts": "Its parts conflict",
}


@dataclass(frozen=True)
class Placed:
    """Every output of a case that counts, by id. A stratum is numbered within its cohort, and NONE outside them all.

    Without a sample, all outputs are one stratum that is drawn whole, and those not yet reviewed widen the intervals.
    """

    id: Ints
    tool: Ints
    tools: list[str]
    family: Ints
    failed: Mask
    stratum: Ints
    drawn: Mask
    picked: Mask


@dataclass(frozen=True)
class Audited:
    """One question's outputs. `at` holds their items' positions, and `place` their own in `placed`."""

    scope: Scope
    placed: Placed
    place: Ints
    outputs: Outputs

    @property
    def framed(self) -> Mask:
        return self.outputs.stratum != NONE


def compute(basis: Basis, report: Json) -> None:
    rows, report["scorers"] = basis.rows, {}
    scopes = [scope for scope in question_scopes(rows) if is_pass_fail(scope.scheme) and _runs(rows, scope)]
    if scopes:
        sample = skewing_sample(rows.study)
        placed = read_placed(rows, sample)
        report["scorers"] = {scope.key: _section(basis, audited(basis, placed, scope), sample) for scope in scopes}


def needs_weights(rows: Rows) -> Mask:
    """The items on which a plain score would mislead, because a sample favours the outputs that scorers dispute."""
    sampled = is_skewed_by_sample(rows.study)
    return np.array([sampled and is_pass_fail(each.scheme) for each in rows.questions], bool)[rows.items.question]


def read_placed(rows: Rows, sample: Sample | None) -> Placed:
    outputs = read_outputs(rows)
    ids = outputs.id
    stratum, drawn, picked = np.zeros(len(ids), np.int64), np.ones(len(ids), bool), np.zeros(len(ids), bool)
    if sample:
        output, *columns = read_columns(
            Placement.objects.filter(study=rows.study),
            output=integers,
            cohort=integers,
            stratum=one_of(list(STRATA)),
            drawn=integers,
            picked=Codes([""]),
        )
        at = positions(ids, output)
        at, cohort, group, is_drawn, why = (column[at >= 0] for column in (at, *columns))
        stratum[:], drawn[:] = NONE, False
        stratum[at] = np.where(cohort > 0, (cohort - 1) * len(STRATA) + group, NONE)
        drawn[at], picked[at] = is_drawn > 0, why > 0
    failed, outside = outputs.failed, stratum == NONE
    if (outside & ~failed).any():
        # Outputs that came after the last draw are left out, so the failed runs among them must be too.
        failed = failed & (ids < ids[~outside].max(initial=0))
    return Placed(ids, outputs.tool, outputs.tools, outputs.family, failed, stratum, drawn, picked)


def audited(basis: Basis, placed: Placed, scope: Scope) -> Audited:
    place = positions(placed.id, basis.rows.items.output[scope.at])
    human = _passing(basis.rows, scope, basis.reference.label[scope.at])
    outputs = Outputs(placed.stratum[place], placed.family[place], placed.drawn[place], human)
    return Audited(scope, placed, place, outputs)


def _runs(rows: Rows, scope: Scope) -> list[Run]:
    baselines = rows.study.protocol.baselines
    return [run for run in rows.runs if run.model not in baselines and (run.label[scope.at] != NONE).any()]


def _passing(rows: Rows, scope: Scope, labels: Ints) -> Ints:
    """1 for a pass, 0 for a failure, and NONE for anything else."""
    verdicts = np.full(len(labels), NONE)
    for label in scope.scheme.vocabulary:
        verdicts[labels == rows.labels[label]] = passes(scope.scheme, label)
    return verdicts


def _section(basis: Basis, audit: Audited, sample: Sample | None) -> Json:
    rows, scope, placed = basis.rows, audit.scope, audit.placed
    outputs = audit.outputs.where(audit.framed)
    overall = corrected_pass_rate(outputs)
    alike = corrected_pass_rate(replace(outputs, human=_reviewers_agree(rows, scope)[audit.framed]))
    tools = {name: _corrected(audit, code) for code, name in enumerate(placed.tools)}
    scorers = [_scorer(basis, audit, run, tools) for run in _runs(rows, scope)]
    waiting = outputs.sampled & ~outputs.resolved
    return {
        "prompt": scope.scheme.prompt,
        "outputs": len(outputs.human),
        "reviewed": int(outputs.resolved.sum()),
        "unresolved": int(waiting.sum()),
        "sample": sample and _sample(audit, sample),
        "pass_rate": overall.pass_rate.as_json(),
        "pass_rate_bounds": overall.bounds and list(overall.bounds),
        "reviewer_agreement": alike.pass_rate.as_json(),
        "tools": tools,
        "scorers": scorers,
        "probes": probe_results(rows, scope, [each["model"] for each in scorers]),
    }


def _sample(audit: Audited, sample: Sample) -> Json:
    outputs, strata = audit.outputs, []
    for code in np.unique(outputs.stratum[audit.framed]).tolist():
        own, (cohort, group) = outputs.where(outputs.stratum == code), divmod(code, len(STRATA))
        strata.append(
            {"cohort": cohort + 1, "stratum": STRATA[group], "outputs": len(own.human), "drawn": int(own.sampled.sum())}
            | {"reviewed": int(own.resolved.sum()), "passed": int(np.sum(own.resolved & (own.human == 1)))}
        )
    return {
        "scorer": sample.scorer,
        "dropped": sample.dropped_at_version is not None,
        "drawn": int(outputs.sampled.sum()),
        "picked": int(np.sum(audit.placed.picked[audit.place] & ~outputs.sampled)),
        "newer": int(np.sum(~audit.framed)),
        "strata": strata,
    }


def _reviewers_agree(rows: Rows, scope: Scope) -> Ints:
    """For each output, whether two of its blind answers agree on passing it; NONE with fewer than two."""
    answers = scope.own(rows, rows.blind)
    answers = answers.where(answers.label >= 0)
    said, agree = _passing(rows, scope, answers.label), np.full(len(rows.items), NONE)
    item, first, count = np.unique(answers.item, return_index=True, return_counts=True)
    agree[item[count > 1]] = said[first[count > 1]] == said[first[count > 1] + 1]
    return agree[scope.at]


def _corrected(audit: Audited, tool: int) -> Json:
    """A run that failed has no output to review, and is a failure for certain."""
    placed = audit.placed
    own = audit.outputs.where(audit.framed & (placed.tool[audit.place] == tool))
    failed = placed.family[placed.failed & (placed.tool == tool)]
    every = Outputs(
        np.r_[own.stratum, np.full(len(failed), NONE)],
        np.r_[own.family, failed],
        np.r_[own.sampled, np.ones(len(failed), bool)],
        np.r_[own.human, np.zeros(len(failed), int)],
    )
    corrected = corrected_pass_rate(every)
    return {
        "outputs": len(own.human),
        "failed_runs": len(failed),
        "pass_rate": corrected.pass_rate.as_json(),
        "pass_rate_bounds": corrected.bounds and list(corrected.bounds),
    }


def _uncorrected(audit: Audited, verdicts: Ints, tool: int) -> Estimate:
    """A scorer's pass rate for one tool. Failed runs keep their share of its runs, however few have a verdict."""
    placed = audit.placed
    own = audit.framed & (placed.tool[audit.place] == tool)
    judged, failed = own & (verdicts >= 0), placed.family[placed.failed & (placed.tool == tool)]
    passed, family = verdicts[judged] == 1, audit.outputs.family[judged]
    if judged.sum() == own.sum():
        return proportion(np.r_[passed, np.zeros(len(failed), bool)], np.r_[family, failed])
    rate, ran = proportion(passed, family), float(own.sum() / (own.sum() + len(failed)))
    value, low, high, count = (figure and figure * ran for figure in (rate.value, rate.low, rate.high, rate.count))
    return replace(rate, value=value, low=low, high=high, count=count)


def _scorer(basis: Basis, audit: Audited, run: Run, tools: Json) -> Json:
    rows, scope, placed, framed = basis.rows, audit.scope, audit.placed, audit.framed
    verdicts = _passing(rows, scope, run.label[scope.at])
    result = audit_scorer(audit.outputs.where(framed), verdicts[framed])
    rates = {name: _uncorrected(audit, verdicts, code).as_json() for code, name in enumerate(placed.tools)}
    several = sum(other.model == run.model for other in rows.runs) > 1
    name = f"{run.model} (run {run.run})" if several else run.model
    conflicts = Prediction.objects.filter(model_run=run.id, metadata__conflict=True).values_list("item", flat=True)
    conflicted = np.isin(rows.items.id[scope.at], list(conflicts))

    def listed(kind: str, among: Mask) -> Json:
        key = f"scorer{run.number}-{scope.at[0]}-{kind}"
        return {"count": int(among.sum()), "rows": basis.ledger.mark(key, f"{name} · {LISTS[kind]}", scope.at[among])}

    human, sampled = audit.outputs.human, audit.outputs.sampled
    return {
        "name": name,
        "model": run.model,
        "model_run": run.run,
        **{key: getattr(result, key).as_json() for key in ("pass_rate", "agreement", "false_pass", "false_fail")},
        "confusion": result.matrix and _by_verdict([_by_verdict(row) for row in result.matrix]),
        "tools": rates,
        "reversals": _reversals(rates, tools),
        "errors": {
            kind: listed(kind, sampled & (human == passed) & (verdicts == (said == "pass")))
            for (passed, said), kind in FAULTS.items()
        },
        "outside_sample": listed("outside_sample", ~sampled & (human >= 0) & (verdicts == 1 - human)),
        "no_verdict": listed("no_verdict", verdicts < 0),
        "conflicts": listed("conflicts", conflicted),
    }


def _by_verdict(pair: Sequence[object]) -> Json:
    return dict(zip(("fail", "pass"), pair, strict=True))


def _reversals(rates: Json, tools: Json) -> list[Json]:
    """The pairs of tools that the scorer puts in one order and the corrected rates in the other."""
    found = []
    for above, below in permutations(tools, 2):
        first, second = rates[above]["value"], rates[below]["value"]
        fell, rose = tools[above], tools[below]
        if None in (first, second, fell["pass_rate_bounds"], rose["pass_rate_bounds"]) or first <= second:
            continue
        # A tool with an unreviewed stratum has bounds in place of an estimate.
        most, least = fell["pass_rate"]["value"], rose["pass_rate"]["value"]
        if (fell["pass_rate_bounds"][1] if most is None else most) < (
            rose["pass_rate_bounds"][0] if least is None else least
        ):
            clear = None not in (most, least) and fell["pass_rate"]["high"] < rose["pass_rate"]["low"]
            found.append({"above": above, "below": below, "clear": clear})
    return found
