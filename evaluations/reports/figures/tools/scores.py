"""Each tool's score on a question, and how it spreads over runs, kinds of case and fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from evaluations.models import Item
from evaluations.reports.figures.basis import Basis
from evaluations.reports.figures.scopes import Scope
from evaluations.reports.figures.tools.distributions import distribution, tag_counts
from evaluations.reports.figures.tools.grades import NO_ITEM, Grades, Results, Units
from evaluations.reports.figures.tools.grounds import Grounds
from evaluations.reports.ledger import query
from evaluations.reports.reading.columns import Codes, integers, positions, read_columns
from evaluations.reports.sections import Json
from evaluations.schemes.decision import score_range
from evaluations.schemes.questions import Tags
from evaluations.stats.clusters import Ints, group
from evaluations.stats.codes import NONE
from evaluations.stats.preferences import bradley_terry
from evaluations.stats.proportions import proportion
from evaluations.stats.table import Table, averaged
from evaluations.stats.verdicts import limits_of
from evaluations.stats.winner import Outcome, measure_lead

MEASURES = {"scale": "mean_rating", "preference": "win_rate", "tags": "untagged_rate"}
MOST_RUNS_LISTED = 20
NAMES_NO_WINNER = dict.fromkeys(("p_holm", "winner", "unmet"))


def fill(grounds: Grounds, keys: Sequence[str], scope: Scope, section: Json, outcome: Outcome | None = None) -> None:
    """The figures that every section has: the means of one question's table, or of several questions' together."""
    names, units = grounds.outputs.tools, Units.of(scope.scheme)
    tables = [averaged([grounds.shown(key, tool).board.of_tool(tool) for key in keys]) for tool in range(len(names))]
    leads = {
        both: averaged([grounds.shown(key, *both).board.of_pair(*both) for key in keys])
        for both in combinations(range(len(names)), 2)
    }
    decided = {(pair.first, pair.second): pair.as_json() for pair in outcome.pairs} if outcome else {}
    votes, pairs = scope.scheme.type == "preference", []
    for (first, second), table in leads.items():
        attempted = [grounds.outputs.case[grounds.outputs.tool == tool] for tool in (first, second)]
        pair = {"first": names[first], "second": names[second]} | decided.get(
            (names[first], names[second]), NAMES_NO_WINNER
        )
        pair["difference"] = units.converted(measure_lead(table), difference=True).as_json()
        pairs.append(pair | {"unshared": len(np.setxor1d(*attempted))})
    means = {
        name: float(table.known().value.mean()) if table.known() else -1
        for name, table in zip(names, tables, strict=True)
    }
    results = ((*both, (table.known().value + 1) / 2) for both, table in leads.items())
    rank = (bradley_terry(results, names) if votes else None) or means
    section["tools"] = {
        name: _score(tables[names.index(name)], units) | {"rows": query(scope.query, tool=name)}
        for name in sorted(names, key=lambda name: -round(rank[name], 9))
    }
    section["winner"] = outcome.winner if outcome else None
    section["tool_comparison"] = {
        "measure": MEASURES.get(scope.scheme.type, "pass_rate"),
        "range": score_range(scope.scheme),
        "better": "lower" if units.step < 0 else "higher",
        "pairs": pairs,
    }


def describe(basis: Basis, grounds: Grounds, scope: Scope, section: Json) -> None:
    """What only a single question's section has."""
    outputs, key = grounds.outputs, scope.scheme.key
    fields = _fields(basis, scope) if scope.scheme.fields else None
    tags = tag_counts(basis, scope, outputs) if isinstance(scope.scheme, Tags) else {}
    waiting, planned = [], grounds.grades(key)
    cases, unreviewed, rejected = np.zeros((3, len(basis.rows.cases.id)), bool)
    for code, name in enumerate(outputs.tools):
        grades, entry = grounds.shown(key, code), section["tools"][name]
        own, judgments, table = grades.results(code), grades.board.judgments, grades.board.of_tool(code)
        waiting.append(grades.item[grades.sides(code) & judgments.open & (not grades.board.closed)])
        failed = own.output[own.item == NO_ITEM]
        entry |= {
            "unjudged": len(waiting[-1]),
            "unjudged_rows": query(tool=name, **{f"unjudged-{key}": "yes"}),
            "pending": int(basis.reference.pending[own.item[own.item != NO_ITEM]].sum()),
            "failed_runs": len(failed),
            "won_by_default": _won_by_default(grades, code, table),
            "distribution": distribution(basis, grades, code, f"grade-{key}-{code}", entry["rows"]),
            "tags": tags.get(name, {}),
        }
        entry |= _by_field(grades, code, fields, entry["rows"]) if fields else {"by_field": {}, "no_intervention": None}
        cases[outputs.case[planned.board.judgments.run[planned.sides(code)]]] = True
        unreviewed[outputs.case[judgments.run[grades.sides(code) & judgments.open]]] = True
    unfinished = np.concatenate(waiting)
    basis.ledger.mark(f"unjudged-{key}", "Not yet judged", np.unique(unfinished[unfinished != NO_ITEM]))
    judgments = planned.board.judgments
    voted = group(outputs.case[judgments.run[judgments.begun]])
    rejected[voted.keys] = voted.sum(judgments.rejected[judgments.begun] < 1) == 0
    counts = {"cases": cases, "reviewed_cases": cases & ~unreviewed, "rejected_cases": rejected}
    section["tool_comparison"] |= {name: int(mask.sum()) for name, mask in counts.items()}


def slices(basis: Basis, grounds: Grounds, key: str, section: Json, rounds: Ints) -> None:
    """By run, by kind of case and by round of review. `rounds` numbers each case's round from 0."""
    outputs, cases = grounds.outputs, basis.rows.cases
    for code, name in enumerate(outputs.tools):
        grades, entry = grounds.shown(key, code), section["tools"][name]
        table, own = grades.board.of_tool(code).known(), outputs.tool == code
        runs = group(outputs.run[own]).keys
        parts = {
            ("by_kind", "case_kind"): _split(table, cases.kind[table.case], cases.kinds),
            ("by_round", "round"): _split(table, rounds[table.case], round_names(rounds)),
            ("by_run", "output_run"): {
                outputs.runs[run]: part
                for run in (runs if len(runs) <= MOST_RUNS_LISTED else ())
                if (
                    part := grades.of_runs(~own | (outputs.run == run)).of_tool(code).known()
                    if len(runs) > 1
                    else table
                )
            },
        }
        for (by, fact), tables in parts.items():
            entry[by] = {
                value: grades.units.mean_of(part).as_json() | {"rows": query(entry["rows"], **{fact: value})}
                for value, part in tables.items()
            }
        entry["run_spread"] = None if grades.board.votes else _run_spread(grades.results(code), grades.units)


def round_names(rounds: Ints) -> list[str]:
    return [str(number + 1) for number in range(rounds.max(initial=0) + 1)]


def _score(table: Table, units: Units) -> Json:
    limits = limits_of(table, units.estimate)
    return {
        "score": units.mean_of(table).as_json(),
        "score_bounds": units.span((table.lowest.mean(), table.highest.mean())) if table else None,
        "score_bounds_interval": limits and units.span(limits),
    }


def _won_by_default(grades: Grades, tool: int, table: Table) -> int:
    """The meetings of one of its outputs with a rival's failed run."""
    outputs, size = grades.outputs, len(grades.board.cases.family)
    own = outputs.tool == tool
    ran, failed = (
        np.bincount(outputs.case[each], minlength=size) for each in (own & ~outputs.failed, ~own & outputs.failed)
    )
    return int((ran * failed)[table.known().case].sum()) if grades.board.votes else 0


def _split(table: Table, codes: Ints, names: list[str]) -> dict[str, Table]:
    return {names[code]: table.where(codes == code) for code in group(codes).keys if names[code]}


def _run_spread(own: Results, units: Units) -> float | None:
    """The mean distance from a case's worst run to its best, over the cases with several."""
    known = own.where(~np.isnan(own.value))
    runs = group(known.output)
    value, cases = runs.sum(known.value) / runs.sum(), group(own.outputs.case[runs.keys])
    lowest, highest = np.full(len(cases), np.inf), np.full(len(cases), -np.inf)
    np.minimum.at(lowest, cases.index, value)
    np.maximum.at(highest, cases.index, value)
    repeated = cases.sum() > 1
    return float((highest - lowest)[repeated].mean() * abs(units.step)) if repeated.any() else None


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


def _by_field(grades: Grades, tool: int, fields: _Fields, within: str) -> Json:
    """A failed run is wrong in every field. An output needs no intervention if every field has the best score."""
    field, fact = np.append(fields.of_item, NONE)[grades.item], f"field-{grades.scheme.key}"
    scores = {
        name: grades.units.mean_of(grades.of_items(field == code).of_tool(tool)).as_json()
        | {"rows": query(within, **{fact: name})}
        for code, name in enumerate(fields.names)
    }
    own = grades.results(tool)
    runs = group(own.output)
    wrong = runs.sum(own.value < 1)
    known = (wrong > 0) | own.in_every_field(runs, own.value == 1)
    untouched = proportion(wrong[known] == 0, own.outputs.family[runs.keys[known]])
    return {"by_field": scores, "no_intervention": untouched.as_json()}
