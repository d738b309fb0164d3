"""What each tool is, how its service behaved, and what an accepted output costs."""

import json

import numpy as np

from evaluations.models import Output
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.tools.grades import NO_ITEM, Results, Units
from evaluations.reports.figures.workflow import screens_of, visits
from evaluations.reports.ledger import query
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Rows
from evaluations.reports.sections import Json
from evaluations.schemes.decision import Costs, OneOff
from evaluations.schemes.questions import Preference, Scale
from evaluations.stats.clusters import Floats, Ints, cross, divide, group
from evaluations.stats.estimate import Estimate
from evaluations.stats.proportions import proportion

MOST_FAILURES_LISTED = 50
NOT_ACCEPTABLE = "Not tested: ask a rework or pass-or-fail question, or record a threshold for the primary scale."


def describe_tools(basis: Basis, outputs: Outputs) -> Json:
    rows, review = basis.rows, _review_seconds(basis.rows, outputs)
    abstaining = basis.ledger.mark(
        "abstained", "The tool abstained", np.append(outputs.abstained, False)[outputs.of_item]
    )
    facts, tools = rows.study.protocol.tools, {}
    for code, name in enumerate(outputs.tools):
        own = np.flatnonzero(outputs.tool == code)
        ran, cases = own[~outputs.failed[own]], group(outputs.case[own])
        settings = facts[name].settings if name in facts else None
        tools[name] = {
            "version": facts[name].version if name in facts else None,
            "settings": settings if isinstance(settings, str | None) else json.dumps(settings, ensure_ascii=False),
            "outputs": len(own),
            "cases": len(cases),
            "missing_cases": len(rows.cases.id) - len(cases),
            "runs_per_case": [int(cases.sum().min()), int(cases.sum().max())],
            "rows": query(tool=name),
            "failures": proportion(outputs.failed[own], outputs.family[own]).as_json(),
            "first_failures": _failed_runs(outputs.id[own[outputs.failed[own]]]),
            "abstention": proportion(outputs.abstained[ran], outputs.family[ran]).as_json()
            | {"rows": query(abstaining, tool=name)},
            "median_seconds": _quantile(outputs.seconds[own], 0.5),
            "p95_seconds": _quantile(outputs.seconds[own], 0.95),
            "price": _mean(outputs.cost[own]),
            "priced": int(np.sum(~np.isnan(outputs.cost[own]))),
            "review_seconds": _mean(review[ran]),
        }
    return tools


def accepted(own: Results, threshold: float | None) -> Estimate:
    """The share of a tool's runs in which everything judged passes, or is rated at the threshold or better."""
    rated = isinstance(own.scheme, Scale)
    if isinstance(own.scheme, Preference) or (rated and threshold is None):
        return Estimate(reason=NOT_ACCEPTABLE, count=0)
    bar = Units.of(own.scheme).share(threshold or 0) if rated else 1
    runs, (_, lowest, highest) = group(own.output), own.scores
    short = runs.sum(highest < bar) > 0
    known = short | own.in_every_field(runs, lowest >= bar)
    return proportion(~short[known], own.outputs.family[runs.keys[known]])


def cost(tool: Json, name: str, costs: Costs, acceptance: Estimate, minutes: float | None) -> Json:
    """Each part is for one run, and None where it is not known. `minutes` is the rework that a run needs."""
    per_minute = None if costs.hourly_rate is None else costs.hourly_rate / 60
    entered = [amount for _, amount in costs.tools.get(name, OneOff()) if amount is not None]
    volume = costs.volume or tool["outputs"]
    reviewing = tool["review_seconds"] and tool["review_seconds"] * (1 - tool["failures"]["value"]) / 60
    parts = {
        "price": tool["price"],
        "review": None if per_minute is None or reviewing is None else per_minute * reviewing,
        "rework": None if per_minute is None or minutes is None else per_minute * minutes,
        "one_off": sum(entered) / volume if entered else None,
    }
    known = [amount for amount in parts.values() if amount is not None]
    shares = (acceptance.value, acceptance.high, acceptance.low)
    each, low, high = (sum(known) / share if known and share else None for share in shares)
    return {
        "parts": parts,
        "rework_minutes": minutes,
        "one_off_total": sum(entered) if entered else None,
        "volume": volume,
        "accepted": acceptance.as_json(),
        "per_accepted": each,
        "per_accepted_interval": [low, high],
    }


def rework_minutes(basis: Basis, own: Results, costs: Costs) -> float | None:
    """The mean over settled runs. A run takes as long as its worst field, and a failed one as long as a rewrite."""
    if costs.minor_edit_minutes is None or costs.rewrite_minutes is None:
        return None
    runs, labels = group(own.output), basis.rows.labels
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


def _failed_runs(ids: Ints) -> list[Json]:
    found = Output.objects.filter(pk__in=ids[:MOST_FAILURES_LISTED].tolist()).order_by("pk")
    return [
        {"case": case, "run": run, "error": why} for case, run, why in found.values_list("case__key", "run", "error")
    ]


def _mean(values: Floats) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))


def _quantile(values: Floats, share: float) -> float | None:
    return None if np.isnan(values).all() else float(np.nanquantile(values, share))
