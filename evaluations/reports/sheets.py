"""The report's parts as sheets of a workbook, with numbers as numbers."""

from collections.abc import Iterator
from typing import Any

from evaluations.formats.writers import Sheet
from evaluations.reports.parts import Json, leading_sections
from evaluations.reports.wording import MEASURES

ESTIMATE = ("value", "low", "high", "count", "n", "families", "reason")
RUN = ("question", "model", "run", "training")


def estimate_cells(estimate: Json) -> list[Any]:
    return [estimate.get(name) for name in ESTIMATE]


def named_sections(report: Json) -> list[tuple[str, Json]]:
    pool = report["overall"]
    return [("(all)", pool)] * bool(pool and not pool["key"]) + list(report["questions"].items())


def _runs(report: Json) -> Iterator[tuple[list[str], Json]]:
    for key, section in named_sections(report):
        for main in section["models"]:
            for entry in filter(None, (main, main["seen_in_training"])):
                yield [key, entry["model"], entry["model_run"], entry["training"]], entry


def models(report: Json) -> Iterator[Sheet]:
    scores, classes, confusion = [], [], []
    for run, entry in _runs(report):
        for name in ("accuracy", "macro_f1", "mean_absolute_error"):
            scores += [[*run, name, *estimate_cells(entry[name])]] if name in entry else []
        scores += [[*run, name, entry[name]] for name in ("weighted_f1", "majority_baseline", "one_row", "pending")]
        scores += [[*run, f"accuracy_at_{end}", entry["accuracy_bounds"][i]] for i, end in enumerate(("worst", "best"))]
        for label, one in entry["classes"].items():
            about = [*run, label, one["status"], one["support"], one["f1"]]
            classes += [[*about, name, *estimate_cells(one[name])] for name in ("precision", "recall")]
            confusion += [[*run, label, *cell] for cell in entry["confusion"][label].items()]
    pairs = [
        [key, pair["first"], pair["second"], pair["winner"], pair["p_holm"], *estimate_cells(pair["difference"])]
        for key, section in named_sections(report)
        if section["model_comparison"]
        for pair in section["model_comparison"]["pairs"]
    ]
    yield Sheet("Scores", (*RUN, "measure", *ESTIMATE), scores)
    yield Sheet("Classes", (*RUN, "label", "status", "support", "f1", "measure", *ESTIMATE), classes)
    yield Sheet("Confusion", (*RUN, "reference", "predicted", "rows"), confusion)
    yield Sheet("Model comparison", ("question", "first", "second", "winner", "p_holm", *ESTIMATE), pairs)


def citations(report: Json) -> Iterator[Sheet]:
    rows = [
        [run[0], "citation_overlap", *run[1:3], *estimate_cells(entry["citation_overlap"])]
        for run, entry in _runs(report)
        if "citation_overlap" in entry
    ]
    for key, section in named_sections(report):
        for name, recall in section.get("retrievers", {}).items():
            rows.append([key, "retriever_recall", name, None, *estimate_cells(recall)])
    yield Sheet("Passages", ("question", "measure", "name", "run", *ESTIMATE), rows)


def agreement(report: Json) -> Iterator[Sheet]:
    named = named_sections(report)
    rows = [[key, name, *estimate_cells(one)] for key, section in named for name, one in section["agreement"].items()]
    yield Sheet("Agreement", ("question", "measure", *ESTIMATE), rows)
    counts = [
        [key, kind, *pair]
        for key, section in named
        for kind in ("units", "status", "support", "disputes")
        for pair in section[kind].items()
    ]
    yield Sheet("Counts", ("question", "kind", "name", "count"), counts)


def slices(report: Json) -> Iterator[Sheet]:
    rows = []
    for section in leading_sections(report):
        for column in section.get("slices", []):
            for one in column["values"]:
                about = [section["key"] or "(all)", column["column"], one["value"]]
                rows += [[*about, None, None, None, name, *estimate_cells(e)] for name, e in one["agreement"].items()]
                rows += [
                    [*about, entry["model"], entry["model_run"], entry["training"], name, *estimate_cells(entry[name])]
                    for entry in one["models"]
                    for name in ("accuracy", "macro_f1")
                ]
    yield Sheet("Slices", ("question", "column", "slice", *RUN[1:], "measure", *ESTIMATE), rows)


def workflow(report: Json) -> Iterator[Sheet]:
    rows = [[name, *estimate_cells(report["workflow"][name])] for name in MEASURES]
    yield Sheet("Workflow", ("measure", *ESTIMATE), [*rows, ["median_seconds", report["workflow"]["median_seconds"]]])


def people(report: Json) -> Iterator[Sheet]:
    columns = ("name", "role", "origins", "answers", "rulings", "unblinded", "median_seconds")
    yield Sheet("People", columns, report["people"])
    rows = [
        [key, name, *estimate_cells(share)]
        for key, section in named_sections(report)
        for name, share in section["reviewers"].items()
    ]
    yield Sheet("Reviewer agreement", ("question", "reviewer", *ESTIMATE), rows)
