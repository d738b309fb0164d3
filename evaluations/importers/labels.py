"""The labels table: answers at every stage, and rulings."""

from collections.abc import Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef
from pydantic import TypeAdapter

from evaluations.corpus.chunks import chunks
from evaluations.corpus.work_horizons import item_horizons
from evaluations.formats import cells
from evaluations.importers.load import Candidate, Load, Values
from evaluations.importers.rows import Row
from evaluations.importers.sources import TABLES, Source
from evaluations.importers.targets import Target, Targets, read_label
from evaluations.models import Answer, Origin, Reviewer, Ruling
from evaluations.models.bulk import among
from evaluations.schemes.answers import SEVERITIES, Mark, Marks, PageQuote, PageQuotes, read_marks
from evaluations.schemes.questions import NON_ANSWERS, Scheme, fold
from evaluations.studies.horizons import unblinded_horizon

RULING = "ruling"
STAGES = (*Answer.Stage.values, RULING)
ORIGINS = tuple(Origin.values)
AFTER_SUGGESTIONS = ("revised", "repeat_revised", "assisted")
KNOWN = frozenset(TABLES["labels"].names)
EXPORTED = KNOWN | {"advised", "guidance_version"}
_MARKS: TypeAdapter[tuple[Mark, ...]] = TypeAdapter(Marks)
_QUOTES: TypeAdapter[tuple[PageQuote, ...]] = TypeAdapter(PageQuotes)
_OTHER_SIDE = {"slot": "other_slot", "other_slot": "slot"}


class LabelValues(NamedTuple):
    """What a row says, named as `Answer` names it."""

    label: str
    origin: str
    spans: list[list[int]]
    note: str
    metadata: dict[str, Any]
    at: datetime | None
    page_quotes: list[dict[str, Any]]
    seconds: float | None
    suggestion: str | None
    picked: str
    marks: list[dict[str, Any]]
    advised: bool
    guidance_version: int | None


RULING_COLUMNS = ("label", "origin", "spans", "reason", "metadata", "at", "page_quotes")


def import_labels(load: Load, source: Source) -> None:
    # Rulings wait for the answers, which say whether a ruling is by one of the item's own reviewers.
    rulings: list[Candidate] = []
    for rows in load.chunks(source):
        targets, answers = Targets(load, rows), []
        for row in rows:
            if not row.has("label"):
                load.empty_labels += 1
                continue
            target = targets.find(row)
            if load.corrections.leaves_out(target.item, target.case):
                continue
            stage = row.one_of("stage", STAGES) or "blind"
            said = read_label_values(
                row, target, stage, _origin(row, source), targets.spans(row, target), targets.length(target)
            )
            said = with_known_version(load, said)
            if said.label == "not_located" and targets.cannot_be_read(target):
                row.refuse("label", 'this case\'s document could not be read, so it is "unreadable", not "not_located"')
            reviewer = load.reviewer_id(row)
            if row.sound and stage == RULING:
                rulings.append(Candidate(row, (target.item, reviewer), said[: len(RULING_COLUMNS)]))
            elif row.sound:
                answers.append(Candidate(row, (target.item, reviewer, stage), said))
        _store_answers(load, answers)
    for chunk in chunks(rulings):
        _store_rulings(load, chunk)
    _name_members(load)


def _name_members(load: Load) -> None:
    """A name is one person in a study: taking a member for two people would count their answers as independent."""
    brought = Answer.everything.filter(batch=load.batch, reviewer=OuterRef("pk"))
    members = Reviewer.objects.filter(Exists(brought), study=load.study).exclude(user=None)
    for name in members.order_by("name").values_list("name", flat=True):
        note = f'Labels by "{name}" count as those of the member of that name. Give anyone else another name.'
        load.notes += [] if note in load.notes else [note]


def with_known_version(load: Load, said: LabelValues) -> LabelValues:
    """An answer keeps its version of the guidance only if that version came with it."""
    return said if 0 < (said.guidance_version or 0) <= load.guidance_versions else said._replace(guidance_version=None)


def _origin(row: Row, source: Source) -> str:
    if not (source.origin or row.has("origin")):
        row.refuse("origin", "say who made this label: human, model or rule")
    origin = row.one_of("origin", ORIGINS)
    if origin and source.origin and origin != source.origin:
        row.refuse("origin", f"it says {origin}, but the origin given for the whole file is {source.origin}")
    return origin or source.origin or ""


def read_label_values(
    row: Row, target: Target, stage: str, origin: str, spans: list[list[int]], length: int
) -> LabelValues:
    """Read a row's label and all that comes with it. `length` is that of the text that its marks point into."""
    # In anyone else's file, columns of these names are only metadata.
    is_export = "imported" in row.cells
    scheme, metadata = target.scheme, row.metadata(EXPORTED if is_export else KNOWN)
    version = row.read("guidance_version", cells.integer) if is_export else None
    label, picked, marks = "", "", None
    suggestion = None if stage in AFTER_SUGGESTIONS and row.cells.get("suggestion") is None else ""
    if scheme is not None:
        picked = row.key("picked") if scheme.paired else ""
        if scheme.paired and fold(row.key("label")) == "none":
            label, picked = "tie", "none"
        elif row.has("label"):
            label = target.facing(row.read("label", partial(read_label, scheme)) or "")
        if row.has("suggestion"):
            suggestion = target.facing(row.read("suggestion", partial(read_label, scheme)) or "")
        if row.sound:
            marks = row.read("marks", partial(_marks, scheme, label, length))
        if stage == RULING and not scheme.adjudicated:
            row.refuse("stage", f"answers to a {scheme.type} question are counted, and take no ruling")
        elif stage == RULING and label in NON_ANSWERS:
            row.refuse("label", f'"{label}" is not a ruling; leave the row out to keep the item pending')
    if target.flipped:
        metadata = {_OTHER_SIDE.get(name, name): value for name, value in metadata.items()}
    at, seconds = row.read("at", cells.moment), row.amount("seconds")
    quotes = row.read("page_quotes", _page_quotes) or []
    said = (label, origin, spans, row.text("note"), metadata, at, quotes, seconds, suggestion, picked)
    return LabelValues(*said, marks or [], is_export and row.flag("advised"), version)


def _page_quotes(cell: Any) -> list[dict[str, Any]]:
    try:
        return [quote.model_dump() for quote in _QUOTES.validate_python(cells.json_value(cell))]
    except ValueError:
        raise ValueError('page quotes are JSON, such as [{"page": 2, "text": "Signed in May"}]') from None


def _without_step(mark: Any) -> Any:
    """An export names the step and function of a mark's span. They follow from it, so an import does not keep them."""
    if not isinstance(mark, dict) or not mark.get("span"):
        return mark
    return {name: value for name, value in mark.items() if name not in ("step", "function")}


def _marks(scheme: Scheme, label: str, length: int, cell: Any) -> list[dict[str, Any]]:
    try:
        given = cells.json_value(cell)
        marks = _MARKS.validate_python(list(map(_without_step, given)) if isinstance(given, list) else given)
    except ValueError:
        raise ValueError(
            'marks are JSON, such as [{"tag": "privacy", "severity": "major", "span": [3, 8]}], '
            f"and a severity is one of {', '.join(SEVERITIES)}"
        ) from None
    return [mark.model_dump(mode="json") for mark in read_marks(scheme, label, marks, length)]


def _store_answers(load: Load, candidates: Sequence[Candidate]) -> None:
    key = ("item", "reviewer", "stage")
    near = Answer.everything.filter(
        item__in=among({each.key[0] for each in candidates}), pk__gt=load.superseded_through
    )
    wanted = {each.key for each in candidates}
    latest = {found[1:]: found[0] for found in near.order_by("pk").values_list("pk", *key) if found[1:] in wanted}
    answers = Answer.everything.filter(pk__in=among(latest.values())).values_list(*key, *LabelValues._fields)
    new = load.unknown("labels", candidates, LabelValues._fields, {found[:3]: found[3:] for found in answers})
    load.insert(Answer, (*key, *LabelValues._fields), [each.key + _dated(load, each.values) for each in new])


def _store_rulings(load: Load, candidates: Sequence[Candidate]) -> None:
    item_ids = {each.key[0] for each in candidates}
    rulings = Ruling.everything.filter(item__in=among(item_ids), action=Ruling.Action.RULE).order_by("pk")
    stored = {found[:2]: found[2:] for found in rulings.values_list("item", "reviewer", *RULING_COLUMNS)}
    blind = Answer.everything.filter(item__in=among(item_ids), stage=Answer.Stage.BLIND)
    answered = set(blind.values_list("item", "reviewer"))
    new = load.unknown("labels", candidates, LabelValues._fields[: len(RULING_COLUMNS)], stored)
    # A ruling that history.jsonl brought a moment ago is new to the user.
    restored = len(load.restored_rulings & {each.key for each in candidates})
    load.known["labels"] -= restored
    load.added["labels"] += restored
    late = _ruled_after_unblinding(load, [each.key for each in new])
    rows = [(*each.key, each.key in answered, each.key in late, *_dated(load, each.values)) for each in new]
    load.insert(Ruling, ("item", "reviewer", "by_own_reviewer", "after_unblinding", *RULING_COLUMNS), rows)


def _ruled_after_unblinding(load: Load, keys: Sequence[Values]) -> set[Values]:
    """The rulings, by item and lead, of which that lead or the member who uploads them had unblinded on the item."""
    unblinded = Reviewer.objects.filter(study=load.study).exclude(unblinded_through=None)
    if not (reach := {each.pk: unblinded_horizon(each) for each in unblinded}):
        return set()
    uploader, horizons = load.importer and load.importer.pk, item_horizons({item for item, _ in keys})
    return {
        (item, lead)
        for item, lead in keys
        if any(reach[who].covers(horizons[item]) for who in (lead, uploader) if who in reach)
    }


_AT = LabelValues._fields.index("at")


def _dated(load: Load, values: Values) -> Values:
    return (*values[:_AT], values[_AT] or load.batch.created_at, *values[_AT + 1 :])
