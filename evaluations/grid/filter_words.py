"""A view's filters in words, and the choices that a grid offers for them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from evaluations.corpus.chunks import chunks
from evaluations.grid.cells import CHANGE_TONES, OUTCOMES
from evaluations.grid.matching import metadata_of
from evaluations.grid.scope import Grid, has_imported_labels
from evaluations.grid.view import META
from evaluations.models import Case, ModelRun
from evaluations.reports.reading.reference import IMPORTED, REVIEW
from evaluations.schemes.label_words import STATUS_WORDS, spoken

SOURCES = {REVIEW: "From this study's review", IMPORTED: "Imported with the study"}
# Metadata columns and their values are offered from this many cases. Any other value can be typed.
CASES_READ, MOST_COLUMNS, MOST_TICKED = 5_000, 20, 12


@dataclass(frozen=True)
class Filter:
    words: str
    # The query string of the view without it.
    without: str


@dataclass(frozen=True)
class ChangeLink:
    words: str
    count: int
    address: str
    chosen: bool


@dataclass(frozen=True)
class MetadataChoice:
    column: str
    # Each with whether it is chosen.
    values: list[tuple[str, bool]]
    # There are too many values to tick, so one is typed.
    is_typed: bool


@dataclass(frozen=True)
class Choices:
    labels: list[tuple[str, str]]
    tags: list[tuple[str, str]]
    has_scores: bool
    models: list[str]
    metadata: list[MetadataChoice]
    sources: dict[str, str]


def describe_filters(grid: Grid) -> list[Filter]:
    return [Filter(words, grid.view.address(*names)) for words, *names in _filters(grid) if words]


def offer_changes(grid: Grid) -> Iterator[ChangeLink]:
    """The report's counts of a version's changes, each with the address of its cases."""
    if not (grid.changes and grid.changes.reported):
        return
    view, version = grid.view, grid.changes.version
    own = grid.changes.reported.against.tools[version]
    for name, words in (*zip(CHANGE_TONES, CHANGE_TONES, strict=True), ("new_errors", "with a new error")):
        asked = {"change": name} if name in CHANGE_TONES else {"new_error": True}
        address = view.address("change", "new_error", "report", "counted", version=version, **asked)
        if (number := getattr(own, name).count) or name in CHANGE_TONES:
            yield ChangeLink(words, number, address, name in view.change if name in CHANGE_TONES else view.new_error)


def offer_choices(grid: Grid) -> Choices:
    """What can be filtered on, beyond a status. A blind lead gets nothing."""
    if not grid.unblinded:
        return Choices([], [], False, [], [], {})
    schemes = [question.written for question in grid.questions]
    models = ModelRun.objects.filter(study=grid.study).order_by("model").values_list("model", flat=True).distinct()
    return Choices(
        labels=_worded(label for scheme in schemes if not scheme.tagged for label in scheme.vocabulary),
        tags=_worded(tag for scheme in schemes for tag in scheme.tags),
        has_scores=any(scheme.numeric for scheme in schemes),
        models=list(models),
        metadata=list(_metadata_choices(grid)),
        sources=SOURCES if not grid.counted and has_imported_labels(grid.study) else {},
    )


def _filters(grid: Grid) -> Iterator[tuple[str, ...]]:
    view = grid.view
    if grid.counted:
        yield _describe_counted(grid), "report", "counted", "columns", "sort"
    if words := view.words.strip():
        yield f"Has “{words}”", "words"
    yield view.case and f"Case {view.case}", "case"
    if view.excluded is not None:
        yield "Excluded" if view.excluded else "Not excluded", "excluded"
    yield "A reviewer skipped it" * view.skipped, "skipped"
    yield "A run failed" * view.failed, "failed"
    if view.compares_versions:
        baseline, version = grid.pair
        yield f"{version} beside {baseline}", "version", "change", "new_error"
    yield spoken(" or ".join(view.change)), "change"
    yield "A new confirmed error" * view.new_error, "new_error"
    for column, values in view.meta.items():
        yield f"{spoken(column)} is {' or '.join(values)}", META + column
    if view.question:
        yield grid.filtered[0].written.prompt, "question"
    yield view.tool and f"Tool: {view.tool}", "tool"
    yield " or ".join(STATUS_WORDS[status] for status in view.status), "status"
    yield " or ".join(words for _, words in _worded(view.label)), "label"
    if view.at_least is not None:
        yield f"Score at least {view.at_least:g}", "at_least"
    if view.at_most is not None:
        yield f"Score at most {view.at_most:g}", "at_most"
    yield "Has a note" * view.noted, "noted"
    yield "Reviewers disagree" * view.reviewers_disagree, "reviewers_disagree"
    yield f"{view.model or 'A model'} disagrees" * view.compares_models, "model", "model_disagrees"


def _describe_counted(grid: Grid) -> str:
    assert grid.counted
    prompts = {question.key: question.written.prompt for question in grid.questions}
    said = []
    for key, title, value in grid.counted.selection.conditions:
        if value is None:
            said.append(title)
        elif key == "question":
            said.append(prompts.get(value, value))
        else:
            words = STATUS_WORDS.get(value) if key == "status" else OUTCOMES.get(value) if title == "Judged" else None
            said.append(f"{title}: {words or (value if key == 'tool' else value.replace('_', ' '))}")
    return " · ".join([f"Counted in report {grid.counted.snapshot.number}", *said])


def _worded(labels: Iterable[str]) -> list[tuple[str, str]]:
    return [(label, OUTCOMES.get(label) or spoken(label)) for label in dict.fromkeys(labels)]


def _metadata_choices(grid: Grid) -> Iterator[MetadataChoice]:
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    # Random ids give a fair draw from a larger study.
    drawn = Case.objects.filter(study=grid.study).order_by("uid").values_list("pk", flat=True)[:CASES_READ]
    for chunk in chunks(drawn):
        for held in metadata_of(chunk).values():
            for column, value in held.items():
                seen[column][value.strip()[:200]] += 1
    varied = [column for column in sorted(seen) if len(seen[column]) > 1 or seen[column].total() < len(drawn)]
    if len(seen["family"]) == len(drawn) and "family" in varied:
        varied.remove("family")
    for column in dict.fromkeys([*varied[:MOST_COLUMNS], *grid.shown_metadata]):
        chosen = grid.view.meta.get(column, ())
        values = sorted({*seen[column], *chosen} - {""})
        if len(values) > MOST_TICKED or any(len(value) > 60 for value in values):
            yield MetadataChoice(column, [(value, True) for value in chosen], True)
        else:
            yield MetadataChoice(column, [(value, value in chosen) for value in values], False)
