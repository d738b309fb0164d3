"""A report as a workbook, with numbers as numbers."""

import io
from collections.abc import Iterator
from typing import Any

from evaluations.formats.writers import Sheet, write_xlsx
from evaluations.reports.findings.scorers import RATES
from evaluations.reports.sections import Json, leading_sections
from evaluations.reports.wording import COST_PARTS, MEASURES, report_facts, sealed_looks

ESTIMATE = ("value", "low", "high", "count", "n", "families", "reason")
RUN = ("question", "model", "run", "training")
FACTS = ("version", "settings", "outputs", "cases", "median_seconds", "p95_seconds", "review_seconds")
MISLED = ("case", "question", "reviewer", "reference", "suggestion", "first")


def as_workbook(report: Json) -> bytes:
    summary = [("Study", report["study"]["title"]), ("Headline", report["headline"]), *report_facts(report)]
    summary += [(check["question"], f"{check['answer']}. {check['text']}") for check in report["checks"]]
    parts = (_questions, _scorers, _tools, _models, _citations, _agreement, _slices, _workflow, _looks, _trial, _people)
    sheets = [
        Sheet("Summary", ("about", "value"), summary),
        Sheet("Findings", ("severity", "code", "text", "next_step"), report["findings"]),
        *(sheet for part in parts for sheet in part(report) if sheet.rows),
    ]
    file = io.BytesIO()
    write_xlsx(file, sheets)
    return file.getvalue()


def _cells(estimate: Json) -> list[Any]:
    return [estimate.get(name) for name in ESTIMATE]


def _named_sections(report: Json) -> list[tuple[str, Json]]:
    pool = report["overall"]
    return [("(all)", pool)] * bool(pool and not pool["key"]) + list(report["questions"].items())


def _questions(report: Json) -> Iterator[Sheet]:
    rows = [
        [
            key,
            each["prompt"],
            each["type"],
            each["units"]["items"],
            each["labelled"],
            each["pending"],
            each.get("tolerance"),
        ]
        for key, each in report["questions"].items()
    ]
    yield Sheet("Questions", ("question", "wording", "type", "items", "labelled", "pending", "tolerance"), rows)


def _runs(report: Json) -> Iterator[tuple[list[str], Json]]:
    for key, section in _named_sections(report):
        for main in section["models"]:
            for entry in filter(None, (main, main["seen_in_training"])):
                yield [key, entry["model"], entry["model_run"], entry["training"]], entry


def _models(report: Json) -> Iterator[Sheet]:
    scores, classes, confusion = [], [], []
    for run, entry in _runs(report):
        for name in ("accuracy", "macro_f1", "mean_absolute_error"):
            scores += [[*run, name, *_cells(entry[name])]] if entry[name] else []
        scores += [[*run, name, entry[name]] for name in ("weighted_f1", "majority_baseline", "one_row", "pending")]
        scores += [[*run, f"accuracy_at_{end}", entry["accuracy_bounds"][i]] for i, end in enumerate(("worst", "best"))]
        scores += [[*run, "not_predicted", entry["not_predicted"]]] if "not_predicted" in entry else []
        if entry.get("baseline") and not entry["classes"]:
            scores.append([*run, "best_constant_mean_absolute_error", entry["baseline"]["error"]])
        for label, one in entry["classes"].items():
            about = [*run, label, one["status"], one["support"], one["f1"]]
            classes += [[*about, name, *_cells(one[name])] for name in ("precision", "recall")]
            confusion += [[*run, label, *cell] for cell in entry["confusion"][label].items()]
    pairs = [
        [key, pair["first"], pair["second"], pair["winner"], pair["p_holm"], *_cells(pair["difference"])]
        for key, section in _named_sections(report)
        if section["model_comparison"]
        for pair in section["model_comparison"]["pairs"]
    ]
    yield Sheet("Scores", (*RUN, "measure", *ESTIMATE), scores)
    yield Sheet("Classes", (*RUN, "label", "status", "support", "f1", "measure", *ESTIMATE), classes)
    yield Sheet("Confusion", (*RUN, "reference", "predicted", "rows"), confusion)
    yield Sheet("Model comparison", ("question", "first", "second", "winner", "p_holm", *ESTIMATE), pairs)


def _citations(report: Json) -> Iterator[Sheet]:
    rows = [
        [run[0], "citation_overlap", *run[1:3], *_cells(entry["citation_overlap"])]
        for run, entry in _runs(report)
        if entry["citation_overlap"]
    ]
    for key, section in _named_sections(report):
        for name, recall in section["retrievers"].items():
            rows.append([key, "retriever_recall", name, None, *_cells(recall)])
    yield Sheet("Passages", ("question", "measure", "name", "run", *ESTIMATE), rows)


def _agreement(report: Json) -> Iterator[Sheet]:
    named = _named_sections(report)
    rows = [[key, name, *_cells(one)] for key, section in named for name, one in section["agreement"].items()]
    yield Sheet("Agreement", ("question", "measure", *ESTIMATE), rows)
    counts = [
        [key, kind, *pair]
        for key, section in named
        for kind in ("units", "status", "support", "disputes")
        for pair in section[kind].items()
    ]
    yield Sheet("Counts", ("question", "kind", "name", "count"), counts)


def _slices(report: Json) -> Iterator[Sheet]:
    rows = []
    for section in leading_sections(report):
        for column in section["slices"]:
            for one in column["values"]:
                about = [section["key"] or "(all)", column["column"], one["value"]]
                rows += [[*about, None, None, None, name, *_cells(e)] for name, e in one["agreement"].items()]
                rows += [
                    [*about, entry["model"], entry["model_run"], entry["training"], name, *_cells(entry[name])]
                    for entry in one["models"]
                    for name in ("accuracy", "macro_f1")
                ]
    yield Sheet("Slices", ("question", "column", "slice", *RUN[1:], "measure", *ESTIMATE), rows)


def _workflow(report: Json) -> Iterator[Sheet]:
    rows = [[name, *_cells(report["workflow"][name])] for name in MEASURES]
    for name in MEASURES:
        bounds = report["workflow"][name].get("bounds") or ()
        rows += [[f"{name}_at_{end}", rate] for end, rate in zip(("best", "worst"), bounds, strict=False)]
    yield Sheet("Workflow", ("measure", *ESTIMATE), [*rows, ["median_seconds", report["workflow"]["median_seconds"]]])


def _people(report: Json) -> Iterator[Sheet]:
    columns = ("name", "role", "origins", "answers", "rulings", "unblinded", "median_seconds")
    yield Sheet("People", columns, report["people"])
    rows = [
        [key, name, *_cells(share)]
        for key, section in _named_sections(report)
        for name, share in section["reviewers"].items()
    ]
    yield Sheet("Reviewer agreement", ("question", "reviewer", *ESTIMATE), rows)


def _scorers(report: Json) -> Iterator[Sheet]:
    rates, strata, probes = [], [], []
    for key, section in report["scorers"].items():
        people = {"pass_rate": section["pass_rate"], "agreement": section["reviewer_agreement"]}
        rates += [[key, "(reviewers)", None, name, *_cells(each)] for name, each in people.items()]
        for name, tool in section["tools"].items():
            rates.append([key, "(reviewers)", name, "pass_rate", *_cells(tool["pass_rate"])])
        for scorer in section["scorers"]:
            about = [key, scorer["name"]]
            rates += [[*about, None, name, *_cells(scorer[name])] for name in RATES]
            rates += [[*about, tool, "pass_rate", *_cells(each)] for tool, each in scorer["tools"].items()]
        strata += [[key, *stratum.values()] for stratum in (section["sample"] or {}).get("strata", ())]
        for kind, results in section["probes"].items():
            probes += [[key, kind, name, *_cells(each["right"])] for name, each in results["scorers"].items()]
    yield from (
        Sheet("Scorers", ("question", "scorer", "tool", "measure", *ESTIMATE), rates),
        Sheet("Strata", ("question", "cohort", "stratum", "outputs", "drawn", "reviewed", "passed"), strata),
        Sheet("Probes", ("question", "probe", "scorer", *ESTIMATE), probes),
    )


def _tools(report: Json) -> Iterator[Sheet]:
    if not (comparison := report["comparison"]):
        return
    yield from _tool_scores(report)
    tools = comparison["tools"]
    costs = [
        [
            name,
            *(tool[fact] for fact in FACTS),
            tool["failures"]["count"],
            tool["abstention"]["count"],
            *tool["cost"]["parts"].values(),
            tool["cost"]["accepted"]["value"],
            tool["cost"]["per_accepted"],
        ]
        for name, tool in tools.items()
    ]
    columns = ("tool", *FACTS, "failed", "abstained", *(f"{part}_per_run" for part in COST_PARTS))
    yield Sheet("Tool costs", (*columns, "accepted", "cost_per_accepted"), costs)
    worst = [{"tool": name} | each for name, tool in tools.items() for each in tool["worst"]]
    yield Sheet("Worst outputs", ("tool", "case", "run", "score", "prompt", "text"), worst)
    leans = {name: comparison["bias"][name]["share"] for name in ("position", "length")}
    leans |= {"right_guesses": comparison["blinding"]["right"]} if comparison["blinding"] else {}
    yield Sheet("Blinding and bias", ("measure", *ESTIMATE), [[name, *_cells(e)] for name, e in leans.items()])
    if decision := report["decision"]:
        tests = [
            {"tool": name, "overall": tool["result"]} | test
            for name, tool in decision["tools"].items()
            for test in tool["tests"]
        ]
        yield Sheet("Decision", ("tool", "overall", "rule", "result", "text"), tests)


def _tool_scores(report: Json) -> Iterator[Sheet]:
    scores, counts, pairs = [], [], []
    for key, section in _named_sections(report):
        for name, tool in section["tools"].items():
            scores.append([key, name, "all", None, name == section["winner"], *_cells(tool["score"])])
            for by in ("kind", "run", "round", "field"):
                scores += [[key, name, by, part, None, *_cells(e)] for part, e in tool.get(f"by_{by}", {}).items()]
            if tool.get("no_intervention"):
                scores.append([key, name, "no_intervention", None, None, *_cells(tool["no_intervention"])])
            counts += [[key, name, band["label"], None, band["count"]] for band in tool.get("distribution", [])]
            for tag, found in tool.get("tags", {}).items():
                counts += [[key, name, tag, severity, one["count"]] for severity, one in found["severities"].items()]
        pairs += [
            [key, *map(pair.get, ("first", "second", "winner", "p_holm")), *_cells(pair["difference"])]
            for pair in (section["tool_comparison"] or {}).get("pairs", [])
        ]
    yield Sheet("Tools", ("question", "tool", "by", "part", "winner", *ESTIMATE), scores)
    yield Sheet("Tool pairs", ("question", "first", "second", "winner", "p_holm", *ESTIMATE), pairs)
    yield Sheet("Tool distributions", ("question", "tool", "label", "severity", "count"), counts)


def _looks(report: Json) -> Iterator[Sheet]:
    yield Sheet("Looks at sealed results", ("at", "by", "reason"), sealed_looks(report))


def _trial(report: Json) -> Iterator[Sheet]:
    if trial := report["trial"]:
        arms = ("search", "assisted", "difference")
        rows = [
            [trial["sentence"]],
            *([name, arm, *_cells(trial[arm][name])] for name in MEASURES for arm in arms),
            *(["median_seconds", arm, trial[arm]["median_seconds"]] for arm in arms),
            ["time_ratio", "difference", *_cells(trial["time_ratio"])],
        ]
        yield Sheet("Trial", ("measure", "arm", *ESTIMATE), rows)
        yield Sheet("Misled in the trial", MISLED, trial["misled"])
