"""How a tool's results spread from the worst to the best, and which errors it was tagged with."""

import json
from collections import defaultdict

import numpy as np

from evaluations.corpus.flags import read_given_tags, severity_of
from evaluations.reports.reading.columns import integers, positions
from evaluations.reports.reading.outputs import Outputs
from evaluations.reports.reading.rows import Rows
from evaluations.reports.row_index import query
from evaluations.reports.scopes import ReportData, Scope
from evaluations.reports.sections.tools.figures import Band, TagCount
from evaluations.reports.sections.tools.grades import NO_ITEM, Grades
from evaluations.reports.values import LinkedCount
from evaluations.schemes.answers import SEVERITIES
from evaluations.schemes.questions import Scheme
from evaluations.stats.clusters import Floats, Ints

MOST_POINTS, BANDS = 11, 5
# By tag and item id, the highest severity given: its place in SEVERITIES from 1, or 0 for none.
Severities = dict[str, dict[int, int]]


def read_tags(rows: Rows, question: str) -> Severities:
    ranks = [None, *SEVERITIES]
    worst: Severities = defaultdict(dict)
    for item, label, marks in read_given_tags(rows.study, question):
        for tag in json.loads(label):
            worst[tag][item] = max(worst[tag].get(item, 0), ranks.index(severity_of(marks, tag)))
    return worst


def distribution(data: ReportData, grades: Grades, tool: int, fact: str, within: str) -> list[Band]:
    """From the worst to the best: a choice's settled labels, and otherwise every rating, vote or list of tags given.

    An output's mean would hide that its reviewers gave a 1 and a 5. Failed runs are apart.
    """
    scheme, rows, own = grades.scheme, data.rows, grades.results(tool)
    own = own.where(own.item != NO_ITEM)
    given = grades.given.where(np.isin(grades.given.item, own.item) & (grades.given.label >= 0))
    # A choice counts by its label, and so does a rating that only a lead gave.
    by_label = (own.label >= 0) & (scheme.has_classes | ~np.isin(own.item, given.item))
    given = given.where(np.full(len(given.item), not scheme.has_classes))
    item, label = np.r_[own.item[by_label], given.item], np.r_[own.label[by_label], given.label]
    if scheme.numeric:
        names, band = _bands(scheme, rows.ratings(label), rows.ratings(grades.given.label))
    else:
        names, (distinct, index) = list(scheme.bands), np.unique(label, return_inverse=True)
        band = integers([names.index(scheme.band_of(rows.labels.names[code])) for code in distinct])[index]
    if scheme.paired:
        # A vote is stored as the pair's first output has it.
        band = np.where(grades.outputs.tool[grades.outputs.of_item[item]] == tool, band, len(names) - 1 - band)
    data.row_index.add(fact, "Judged", band, names, item)
    counts = np.bincount(band, minlength=len(names)).tolist()
    return [
        Band(label=name, count=count, passes=scheme.passes(name), rows=query(within, **{fact: name}))
        for name, count in zip(names, counts, strict=True)
    ]


def _bands(scheme: Scheme, ratings: Floats, every: Floats) -> tuple[list[str], Ints]:
    """A short scale's points, if `every` rating is on one; or else equal bands. Nothing is rounded."""
    (low, high), width = scheme.bounds, scheme.width
    if float(width).is_integer() and width < MOST_POINTS and not np.nansum((np.r_[ratings, every] - low) % 1):
        names, band = [f"{low + step:g}" for step in range(int(width) + 1)], (ratings - low).astype(int)
    else:
        edges = np.linspace(low, high, BANDS + 1)
        names = [f"{edges[band]:g}–{edges[band + 1]:g}" for band in range(BANDS)]
        band = np.searchsorted(edges[1:-1], ratings, side="right")
    return (names[::-1], len(names) - 1 - band) if scheme.lower_is_better else (names, band)


def tag_counts(data: ReportData, scope: Scope, outputs: Outputs, worst: Severities) -> dict[str, dict[str, TagCount]]:
    """By tool and tag, the items that any reviewer tagged so, counted at the highest severity given."""
    rows, names, result = data.rows, ["not_given", *SEVERITIES], defaultdict[str, dict[str, TagCount]](dict)
    for number, tag in enumerate(scope.scheme.vocabulary):
        at, rank = positions(rows.items.id, integers(list(worst[tag]))), integers(list(worst[tag].values()))
        at, rank, fact = at[at >= 0], rank[at >= 0], f"tag-{scope.key}-{number}"
        tagged = data.row_index.mark(fact, f"Tagged {tag.replace('_', ' ')}", at)
        data.row_index.add(f"{fact}-severity", "Severity", rank, names, at)
        for code, tool in enumerate(outputs.tools):
            counts = np.bincount(rank[outputs.tool[outputs.of_item[at]] == code], minlength=len(names)).tolist()
            within = query(tagged, tool=tool)
            severities = {
                name: LinkedCount(count=count, rows=query(within, **{f"{fact}-severity": name}))
                for name, count in reversed(list(zip(names, counts, strict=True)))
            }
            result[tool][tag] = TagCount(count=sum(counts), rows=within, severities=severities)
    return result
