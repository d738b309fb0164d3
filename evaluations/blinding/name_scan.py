"""Reads every output of a study for what an admin should check: names that are hidden, and likely misses."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from django.db.models import Q, QuerySet, Sum
from django.db.models.functions import Length
from pydantic import BaseModel

from evaluations.blinding.masking import Masker, names_for, study_names
from evaluations.blinding.misses import NameTally, Use
from evaluations.blinding.names import Name
from evaluations.blinding.subjects import SubjectTally
from evaluations.formats.sizes import batches_by_size
from evaluations.models import Batch, Case, Correction, Output, Study
from evaluations.schemes.protocol import Protocol

MOST_MISSES = 500
MOST_CASES = 200


class StoredMiss(BaseModel):
    name: str
    tool: str
    cases: int
    before: str
    after: str


class Scan(BaseModel):
    """What was found. An import stores it, so that no page need read every output."""

    # Some of the cases in which a name is hidden: one for each name, and then the first others.
    cases: list[int]
    # The new ones and the likeliest first.
    misses: list[StoredMiss]
    misses_left_off: int
    # What the import brought that nobody has accepted: outputs with a hidden name, and likely misses.
    new_matches: int
    new_misses: int
    # The words of tools' names that the study is about, which are hidden only where a tool calls itself by one.
    subjects: tuple[str, ...] = ()


def scan_study(study: Study) -> Scan:
    names = study_names(study)
    return _scan(Output.with_exercises.filter(study=study), names, names, 0, lambda: None)


def scan_import(batch: Batch, facts: Protocol | None, on_progress: Callable[[], object]) -> Scan:
    """Scan a study as it will be with this batch, which is still hidden. `facts` are the tools that come with it."""
    study, protocol = batch.study, batch.study.protocol
    outputs = Output.everything.filter(Q(batch=None) | Q(batch__visible=True) | Q(batch=batch), study=study)
    coming = protocol.model_copy(update={"tools": (facts.tools if facts else {}) | protocol.tools})
    tools = list(outputs.values_list("tool", flat=True).distinct())
    words = _tally_subjects(outputs, tools, on_progress)
    names, ordinary = names_for(coming, tools, words.subjects()), protocol.masking.ordinary
    scan = _scan(outputs, names, study_names(study), batch.pk, on_progress, ordinary, words.doubtful())
    return scan.model_copy(update={"subjects": words.subjects()})


def _tally_subjects(outputs: QuerySet[Output], tools: list[str], on_progress: Callable[[], object]) -> SubjectTally:
    tally = SubjectTally(tools)
    if tally.words:
        for case, rows in _by_case(outputs.filter(error=""), on_progress):
            tally.add_case(Masker((), case).own_words)
            for tool, _, *texts in rows:
                tally.add_output(tool, "\n".join(filter(None, texts)))
    return tally


def _scan(
    outputs: QuerySet[Output],
    names: tuple[Name, ...],
    earlier_names: tuple[Name, ...],
    batch: int,
    on_progress: Callable[[], object],
    ordinary: Iterable[str] = (),
    doubtful: Iterable[Name] = (),
) -> Scan:
    mended = Correction.everything.filter(batch=batch, after__has_key="error").values("output")
    outputs = outputs.filter(Q(error="") | Q(pk__in=mended))
    imports = set(outputs.values_list("tool", "batch").distinct())
    has_rivals = len({tool for tool, _ in imports}) > 1
    new_names, tally, new_matches = set(names) - set(earlier_names), NameTally(doubtful), 0
    case_of: dict[Name, int] = {}
    cases: dict[int, None] = {}
    for case, rows in _by_case(outputs, on_progress, batch):
        hide = Masker(names, case)
        if has_rivals:
            tally.start_case(case.pk, case.family, hide.own_words)
        for tool, came_with, *texts in rows:
            is_new = False
            for text in filter(None, texts):
                masked, held = hide.scan(text)
                if masked.hidden:
                    is_new |= came_with == batch or any(name in new_names for name in held)
                    case_of.update((name, case.pk) for name in held)
                    cases[case.pk] = None
                if has_rivals:
                    tally.add(masked.text, tool, came_with or 0)
            new_matches += is_new

    # With one tool there was nothing to tell apart, so its names were never listed.
    were_listed = len({tool for tool, came_with in imports if came_with != batch}) > 1
    left_alone = {name.casefold() for name in ordinary}

    def is_new_miss(use: Use) -> bool:
        return use.first_import == batch or not were_listed

    found = [use for use in tally.likely_misses() if use.name.casefold() not in left_alone]
    found.sort(key=lambda use: not is_new_miss(use))
    return Scan(
        cases=list(dict.fromkeys([*case_of.values(), *cases]))[:MOST_CASES],
        misses=[StoredMiss.model_validate(use, from_attributes=True) for use in found[:MOST_MISSES]],
        misses_left_off=len(found[MOST_MISSES:]),
        new_matches=new_matches,
        new_misses=sum(map(is_new_miss, found)),
    )


def _by_case(
    outputs: QuerySet[Output], on_progress: Callable[[], object], batch: int = 0
) -> Iterator[tuple[Case, list[tuple[str, int | None, str, str]]]]:
    """Each case with its outputs. One that `batch` corrects comes as that batch's, with its new text."""
    cases = (
        Case.everything.select_related("document")
        .only("family", "prompt", "reference", "document__text")
        .order_by("pk")
    )
    lengths = dict(outputs.order_by().values_list("case").annotate(length=Sum(Length("text") + Length("context"))))
    for ids in batches_by_size(sorted(lengths), 100, lengths.__getitem__):
        on_progress()
        rows = defaultdict(list)
        corrections = Correction.everything.filter(batch=batch, case__in=ids, reopens=True)
        corrected = dict(corrections.values_list("output", "after"))
        columns = ("pk", "case", "tool", "batch", "text", "context")
        for pk, case_id, tool, came_with, text, context in (
            outputs.filter(case__in=ids).order_by("pk").values_list(*columns)
        ):
            new = corrected.get(pk, {})
            rows[case_id].append(
                (tool, batch if new else came_with, new.get("text", text), new.get("context", context))
            )
        for case in cases.filter(pk__in=ids).iterator(10):
            yield case, rows[case.pk]
