"""What each tool is, how its service behaved, and what an accepted output costs."""

import json

import numpy as np

from evaluations.models import Output
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData
from evaluations.reports.sections.tools.figures import Cost, CostParts, FailedRun, ToolFacts, WorstOutput
from evaluations.reports.sections.tools.gradebook import Gradebook
from evaluations.reports.sections.tools.grades import NO_ITEM, Results, ScoreUnits
from evaluations.reports.sections.workflow import screens_of, visits
from evaluations.reports.values import LinkedEstimate
from evaluations.schemes.decision import Costs, OneOff
from evaluations.stats.clusters import Floats, cross, divide, group
from evaluations.stats.estimate import Estimate
from evaluations.stats.proportions import proportion

MOST_FAILURES_LISTED = 50
NOT_ACCEPTABLE = "Not tested: ask a rework or pass-or-fail question, or record a threshold for the primary scale."


def describe_tools(
    data: ReportData,
    gradebook: Gradebook,
    costs: Costs,
    failed_runs: dict[str, list[FailedRun]],
    worst: dict[str, list[WorstOutput]],
) -> dict[str, ToolFacts]:
    rows, outputs = data.rows, gradebook.outputs
    review, facts, tools = _review_seconds(rows, outputs), rows.study.protocol.tools, {}
    abstaining = data.row_index.mark(
        "abstained", "The tool abstained", np.append(outputs.abstained, False)[outputs.of_item]
    )
    for code, name in enumerate(outputs.tools):
        own = np.flatnonzero(outputs.tool == code)
        ran, cases = own[~outputs.failed[own]], group(outputs.case[own])
        settings = facts[name].settings if name in facts else None
        failures, abstention = (
            proportion(outputs.failed[own], outputs.family[own]),
            proportion(outputs.abstained[ran], outputs.family[ran]),
        )
        price, review_seconds = _mean(outputs.cost[own]), _mean(review[ran])
        reviewing = review_seconds and review_seconds * (1 - (failures.value or 0)) / 60
        tools[name] = ToolFacts(
            version=facts[name].version if name in facts else None,
            settings=settings if isinstance(settings, str | None) else json.dumps(settings, ensure_ascii=False),
            outputs=len(own),
            cases=len(cases),
            missing_cases=len(rows.cases.id) - len(cases),
            runs_per_case=(int(cases.sum().min()), int(cases.sum().max())),
            rows=query(_mark_failures(data, gradebook, code), tool=name),
            failures=failures,
            first_failures=failed_runs[name],
            abstention=LinkedEstimate(**vars(abstention), rows=query(abstaining, tool=name)),
            median_seconds=_quantile(outputs.seconds[own], 0.5),
            p95_seconds=_quantile(outputs.seconds[own], 0.95),
            price=price,
            priced=int(np.sum(~np.isnan(outputs.cost[own]))),
            review_seconds=review_seconds,
            cost=_cost(data, gradebook, code, costs, price, reviewing),
            worst=worst[name],
        )
    return tools


def _cost(
    data: ReportData, gradebook: Gradebook, tool: int, costs: Costs, price: float | None, reviewing: float | None
) -> Cost:
    """Work out what an accepted output costs. `reviewing` is the minutes that one run takes a reviewer."""
    key, threshold = _accepting_question(gradebook)
    own = gradebook.shown(key, tool).results(tool)
    acceptance = accepted(own, threshold)
    minutes = rework_minutes(data, own, costs) if own.scheme.rates_rework else None
    per_minute = None if costs.hourly_rate is None else costs.hourly_rate / 60
    entered = [amount for _, amount in costs.tools.get(gradebook.outputs.tools[tool], OneOff()) if amount is not None]
    volume = costs.volume or int(np.sum(gradebook.outputs.tool == tool))
    parts = CostParts(
        price=price,
        review=None if per_minute is None or reviewing is None else per_minute * reviewing,
        rework=None if per_minute is None or minutes is None else per_minute * minutes,
        one_off=sum(entered) / volume if entered else None,
    )
    known = [amount for _, amount in parts if amount is not None]
    shares = (acceptance.value, acceptance.high, acceptance.low)
    each, low, high = (sum(known) / share if known and share else None for share in shares)
    return Cost(
        parts=parts,
        rework_minutes=minutes,
        one_off_total=sum(entered) if entered else None,
        volume=volume,
        accepted=acceptance,
        accepted_on=key,
        per_accepted=each,
        per_accepted_interval=(low, high),
    )


def _accepting_question(gradebook: Gradebook) -> tuple[str, float | None]:
    """Choose the question that says what is accepted, with any threshold: rework, or else the leading question."""
    schemes, rules, leading = (
        {key: scope.scheme for key, scope in gradebook.scopes.items()},
        gradebook.rules,
        gradebook.leading,
    )
    rework = next((key for key, scheme in schemes.items() if scheme.rates_rework), None)
    passes = next((key for key, scheme in schemes.items() if scheme.has_classes), leading)
    threshold = rules.threshold if rules and rules.primary == leading else None
    decides = schemes[leading].has_classes or (threshold is not None and not schemes[leading].paired)
    return rework or (leading if decides else passes), threshold


def accepted(own: Results, threshold: float | None) -> Estimate:
    """The share of a tool's runs in which everything judged passes, or is rated at the threshold or better."""
    rated = own.scheme.numeric
    if own.scheme.paired or (rated and threshold is None):
        return Estimate(reason=NOT_ACCEPTABLE, count=0)
    bar = ScoreUnits.of(own.scheme).share(threshold or 0) if rated else 1
    runs, (_, lowest, highest) = group(own.output), own.scores
    short = runs.sum(highest < bar) > 0
    known = short | own.in_every_field(runs, lowest >= bar)
    return proportion(~short[known], own.outputs.family[runs.keys[known]])


def rework_minutes(data: ReportData, own: Results, costs: Costs) -> float | None:
    """The mean over settled runs. A run takes as long as its worst field, and a failed one as long as a rewrite."""
    if costs.minor_edit_minutes is None or costs.rewrite_minutes is None:
        return None
    runs, labels = group(own.output), data.rows.labels
    label = np.where(own.item == NO_ITEM, labels["rewrite"], own.label)
    rewritten, edited = (runs.sum(label == labels[name]) > 0 for name in ("rewrite", "minor_edit"))
    minutes = np.select([rewritten, edited], [costs.rewrite_minutes, costs.minor_edit_minutes], 0)
    return _mean(minutes[rewritten | own.in_every_field(runs, label >= 0)].astype(float))


def _review_seconds(rows: Rows, outputs: Outputs) -> Floats:
    """For each output, one reviewer's time. A screen's time is shared equally among the outputs judged on it."""
    screen, seconds = screens_of(rows, rows.blind), visits(rows, rows.blind)[1].seconds
    shown = np.r_[outputs.of_item[rows.blind.item], outputs.other_of_item[rows.blind.item]]
    on = np.tile(screen.index, 2)
    timed = (shown >= 0) & ~np.isnan(seconds[on])
    by_screen, by_output = group(on[timed]), group(shown[timed])
    cells = cross(by_screen, by_output)
    share = seconds[by_screen.keys[cells.row]] / np.bincount(cells.row)[cells.row]
    output = by_output.keys[cells.column]
    return divide(np.bincount(output, share, len(outputs)), np.bincount(output, minlength=len(outputs)))


def read_failed_runs(outputs: Outputs, tool: int) -> list[FailedRun]:
    ids = outputs.id[(outputs.tool == tool) & outputs.failed]
    found = Output.objects.filter(pk__in=ids[:MOST_FAILURES_LISTED].tolist()).order_by("pk")
    return [
        FailedRun(case=case, run=run, error=why) for case, run, why in found.values_list("case__key", "run", "error")
    ]


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


def _mark_failures(data: ReportData, gradebook: Gradebook, tool: int) -> str:
    """Give the query that adds a tool's failed runs to its items."""
    outputs, rows = gradebook.outputs, data.rows
    failed = rows.cases.id[np.unique(outputs.case[(outputs.tool == tool) & outputs.failed])]
    return data.row_index.mark(f"attempted-{tool}", "", np.ones(len(rows.items), bool), failed) if len(failed) else ""


def _quantile(values: Floats, share: float) -> float | None:
    return None if np.isnan(values).all() else float(np.nanquantile(values, share))
