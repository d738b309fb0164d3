"""Each tool's score on a question, and how it spreads over values, runs, kinds of case and fields."""

import json
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from evaluations.corpus.flags import severity_of, tag_answers
from evaluations.models import Item
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import Scope
from evaluations.reports.figures.tools.grades import NO_ITEM, Grades, given_answers, voters
from evaluations.reports.ledger import query
from evaluations.reports.reading.columns import Codes, integers, positions, read_columns
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.sections import Json
from evaluations.schemes.answers import SEVERITIES
from evaluations.schemes.decision import score_range
from evaluations.schemes.questions import Choice, Preference, Scale, Tags
from evaluations.stats.clusters import Floats, Ints, group
from evaluations.stats.codes import NONE
from evaluations.stats.comparison import Comparison
from evaluations.stats.proportions import proportion

MEASURES = {"scale": "mean_rating", "preference": "win_rate", "tags": "untagged_rate"}
MOST_POINTS, BANDS, MOST_RUNS_LISTED = 11, 5, 20


def fill(scope: Scope, section: Json, grades: Grades, compared: Comparison, decides: bool = False) -> None:
    """The figures that every section has. Only the question that `decides` tests its pairs and names a winner."""
    tools = {
        name: {
            "score": tool.score.as_json(),
            "score_bounds": tool.bounds,
            "score_bounds_interval": tool.interval,
            "rows": query(scope.query, tool=name),
        }
        for name, tool in compared.tools.items()
    }
    section["tools"] = {name: tools[name] for name in compared.order}
    section["winner"] = compared.outcome.winner if decides else None
    section["tool_comparison"] = {
        "measure": MEASURES.get(grades.scheme.type, "pass_rate"),
        "range": score_range(grades.scheme),
        "pairs": [
            pair.as_json() | ({} if decides else dict.fromkeys(("p_holm", "winner", "unmet")))
            for pair in compared.outcome.pairs
        ],
    }


def describe(basis: Basis, scope: Scope, section: Json, grades: Grades) -> None:
    """What only a single question's section has."""
    outputs, scheme = grades.outputs, scope.scheme
    waiting = _waiting(basis, scope, grades)
    opens_waiting = basis.ledger.mark(f"unjudged-{scope.key}", "Not yet judged", waiting)
    sides = np.r_[outputs.of_item[waiting], outputs.other_of_item[waiting]]
    unjudged = np.bincount(outputs.tool[sides[sides >= 0]], minlength=len(outputs.tools))
    fields = _fields(basis, scope) if scheme.fields else None
    tags = _tags(basis, scope, outputs) if isinstance(scheme, Tags) else {}
    for code, name in enumerate(outputs.tools):
        own, entry = grades.of_tool(code), section["tools"][name]
        entry |= {
            "unjudged": int(unjudged[code]),
            "unjudged_rows": query(opens_waiting, tool=name),
            "pending": int(basis.reference.pending[own.item[own.item != NO_ITEM]].sum()),
            "failed_runs": int(outputs.failed[own.output].sum()),
            "won_by_default": int(np.sum((own.item == NO_ITEM) & ~outputs.failed[own.output])),
            "distribution": _distribution(basis, own, f"grade-{scope.key}-{code}", entry["rows"]),
            "tags": tags.get(name, {}),
        }
        entry |= _by_field(own, fields, entry["rows"]) if fields else {"by_field": {}, "no_intervention": None}


def slices(basis: Basis, section: Json, grades: Grades, rounds: Ints) -> None:
    """By run, by kind of case and by round of review. `rounds` numbers each case's round from 0."""
    outputs, cases = grades.outputs, basis.rows.cases
    for code, name in enumerate(outputs.tools):
        own, entry = grades.of_tool(code), section["tools"][name]
        case = outputs.case[own.output]
        entry["by_kind"] = _split(own, cases.kind[case], cases.kinds, entry["rows"], "case_kind")
        entry["by_round"] = _split(own, rounds[case], round_names(rounds), entry["rows"], "round")
        run = outputs.run[own.output]
        few = len(group(run)) <= MOST_RUNS_LISTED
        entry["by_run"] = _split(own, run, outputs.runs, entry["rows"], "output_run") if few else {}
        entry["run_spread"] = None if isinstance(own.scheme, Preference) else _run_spread(own)


def _waiting(basis: Basis, scope: Scope, grades: Grades) -> Ints:
    """The items that have fewer answers than the study asks for."""
    rows, at = basis.rows, scope.at
    if scope.scheme.adjudicated:
        return at[~np.isin(at, grades.item)]
    given = given_answers(rows, basis.reference, scope)
    wanted = rows.study.protocol.reviewers if basis.reference.from_answers else 1
    if isinstance(scope.scheme, Preference):
        # Picking the best of three says nothing about the other two, so a case's voters are counted, not a pair's.
        return at[voters(rows, given)[rows.items.case[at]] < wanted]
    return at[np.bincount(given.item, minlength=len(rows.items))[at] < wanted]


def round_names(rounds: Ints) -> list[str]:
    return [str(number + 1) for number in range(rounds.max(initial=0) + 1)]


def _split(own: Grades, codes: Ints, names: list[str], within: str, fact: str) -> Json:
    return {
        names[code]: own.where(codes == code).score().as_json() | {"rows": query(within, **{fact: names[code]})}
        for code in group(codes).keys
        if names[code]
    }


def _run_spread(own: Grades) -> float | None:
    """The mean distance from a case's worst run to its best, over the cases with several."""
    known = own.where(~np.isnan(own.value))
    runs = group(known.output)
    value, cases = runs.sum(known.value) / runs.sum(), group(own.outputs.case[runs.keys])
    lowest, highest = np.full(len(cases), np.inf), np.full(len(cases), -np.inf)
    np.minimum.at(lowest, cases.index, value)
    np.maximum.at(highest, cases.index, value)
    repeated = cases.sum() > 1
    return float((highest - lowest)[repeated].mean()) if repeated.any() else None


def _distribution(basis: Basis, own: Grades, fact: str, within: str) -> list[Json]:
    """From the worst to the best. Failed runs and pending items with no mean are apart."""
    scheme, own = own.scheme, own.where((own.item != NO_ITEM) & ~np.isnan(own.value))
    if isinstance(scheme, Choice):
        names = sorted(scheme.labels, key=lambda name: name not in scheme.passing)[::-1]
        place = {basis.rows.labels[name]: number for number, name in enumerate(names)}
        band = integers([place[code] for code in basis.reference.label[own.item].tolist()])
    elif isinstance(scheme, Scale):
        names, band = _bands(scheme, own.value)
    elif isinstance(scheme, Tags):
        names, band = ["tagged", "untagged"], own.value.astype(int)
    else:
        names, band = ["loss", "tie", "win"], own.value.astype(int) + 1
    passes = [name in scheme.passing if isinstance(scheme, Choice) else None for name in names]
    basis.ledger.add(fact, "Judged", band, names, own.item)
    counts = np.bincount(band, minlength=len(names)).tolist()
    return [
        {"label": name, "count": count, "passes": passed, "rows": query(within, **{fact: name})}
        for name, count, passed in zip(names, counts, passes, strict=True)
    ]


def _bands(scheme: Scale, values: Floats) -> tuple[list[str], Ints]:
    """A short scale's points, to which means are rounded; or else equal bands."""
    width = scheme.max - scheme.min
    if float(width).is_integer() and 1 < width < MOST_POINTS:
        return [f"{scheme.min + step:g}" for step in range(int(width) + 1)], (values - scheme.min + 0.5).astype(int)
    edges = np.linspace(scheme.min, scheme.max, BANDS + 1)
    names = [f"{edges[band]:g}–{edges[band + 1]:g}" for band in range(BANDS)]
    return names, np.searchsorted(edges[1:-1], values, side="right")


@dataclass(frozen=True)
class _Fields:
    names: list[str]
    of_item: Ints


def _fields(basis: Basis, scope: Scope) -> _Fields:
    rows, names = basis.rows, Codes(scope.scheme.fields)
    items = Item.objects.filter(study=rows.study, question__key=scope.key, retired=False)
    ids, field = read_columns(items, pk=integers, field=names)
    of_item, at = np.full(len(rows.items), NONE), positions(rows.items.id, ids)
    of_item[at[at >= 0]] = field[at >= 0]
    basis.ledger.add(f"field-{scope.key}", "Field", of_item, names.names)
    return _Fields(names.names, of_item)


def _by_field(own: Grades, fields: _Fields, within: str) -> Json:
    """A failed run is wrong in every field. An output needs no intervention if every field has the best score."""
    failed, fact = own.item == NO_ITEM, f"field-{own.scheme.key}"
    scores = {
        name: own.where(failed | (fields.of_item[own.item] == code)).score().as_json()
        | {"rows": query(within, **{fact: name})}
        for code, name in enumerate(fields.names)
    }
    best, runs = own.scheme.max if isinstance(own.scheme, Scale) else 1, group(own.output)
    wrong = runs.sum(own.value < best)
    known = (wrong > 0) | own.in_every_field(runs, own.value == best)
    untouched = proportion(wrong[known] == 0, own.outputs.family[runs.keys[known]])
    return {"by_field": scores, "no_intervention": untouched.as_json()}


def _tags(basis: Basis, scope: Scope, outputs: Outputs) -> dict[str, Json]:
    """By tool and tag, the items that any reviewer tagged so, counted at the highest severity given."""
    rows, ranks = basis.rows, [None, *SEVERITIES]
    worst: dict[str, dict[int, int]] = defaultdict(dict)
    for item, label, marks in (
        tag_answers(rows.study, scope.scheme.key).values_list("item", "label", "marks").iterator()
    ):
        for tag in json.loads(label):
            worst[tag][item] = max(worst[tag].get(item, 0), ranks.index(severity_of(marks, tag)))
    names, result = ["not_given", *SEVERITIES], defaultdict[str, Json](dict)
    for number, tag in enumerate(scope.scheme.vocabulary):
        at, rank = positions(rows.items.id, integers(list(worst[tag]))), integers(list(worst[tag].values()))
        at, rank, fact = at[at >= 0], rank[at >= 0], f"tag-{scope.key}-{number}"
        tagged = basis.ledger.mark(fact, f"Tagged {tag.replace('_', ' ')}", at)
        basis.ledger.add(f"{fact}-severity", "Severity", rank, names, at)
        for code, tool in enumerate(outputs.tools):
            counts = np.bincount(rank[outputs.tool[outputs.of_item[at]] == code], minlength=len(names)).tolist()
            within = query(tagged, tool=tool)
            severities = {
                name: {"count": count, "rows": query(within, **{f"{fact}-severity": name})}
                for name, count in reversed(list(zip(names, counts, strict=True)))
            }
            result[tool][tag] = {"count": sum(counts), "rows": within, "severities": severities}
    return result
