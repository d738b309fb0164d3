"""The tables of a reference set, written a page at a time. Call these within one consistent view."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.db.models import QuerySet

from evaluations.conversations.parts import Transcript
from evaluations.corpus.carried_items import Sharing
from evaluations.corpus.chunks import chunks
from evaluations.corpus.discarded import count_discarded
from evaluations.corpus.item_status import is_independent
from evaluations.corpus.paged_reads import read_pages
from evaluations.corpus.pictures import read_picture
from evaluations.corpus.span_quotes import add_quotes, list_spans, with_quotes
from evaluations.formats.writers import write_csv, write_jsonl
from evaluations.models import Answer, Case, Item, Output, Ruling, Study, TrialSeat
from evaluations.models.bulk import among
from evaluations.references.anonymity import NameRemover
from evaluations.references.rows import ADDRESS, Record, Row
from evaluations.references.tally import Tally
from evaluations.schemes.answers import RULING_FLAGS
from evaluations.schemes.status import Status
from evaluations.studies.questions import current_questions, questions_by_id

COLUMNS = (
    *("case", "question", "tool", "run", "family", "split", "status", "label", "origin", "spans"),
    *("pending_reason", "ruling_reason", *RULING_FLAGS, "other_tool", "other_run", "field", "page_quotes"),
    *("name", "quotes", "advised", "carried_over", "carried_from"),
)
_IN_ORDER: Record = dict.fromkeys(COLUMNS)
_FRESH: Record = {"carried_over": False, "carried_from": None}
_OUTPUTS = ("tool", "run", "other_tool", "other_run")


def pseudonym(study: Study, reviewer_id: int) -> str:
    """A reviewer's name in a reference set.

    The same in every set of a study. Its seed is secret, so this tells nothing, not even who joined first.
    """
    return "reviewer-" + sha256(f"{study.seed}:pseudonym:{reviewer_id}".encode()).hexdigest()[:8]


def write_items(study: Study, rows: Iterable[Row], folder: Path, tally: Tally) -> None:
    with (
        (folder / "reference.jsonl").open("wb") as lines,
        (folder / "reference.csv").open("wb") as sheet,
        (folder / "answers.jsonl").open("wb") as answers,
        (folder / "rulings.jsonl").open("wb") as rulings,
    ):

        def records() -> Iterator[Record]:
            items = _Items(study, tally)
            for chunk in chunks(rows):
                addresses = _addresses(chunk)
                write_jsonl(answers, _quoted(items.answers(chunk, addresses)))
                write_jsonl(rulings, _quoted(items.rulings(addresses)))
                names, carried = _file_names(chunk), _carried(chunk)
                for record in _quoted(
                    items.reference(row, addresses[row.item] | carried.get(row.item, _FRESH), names.get(row.case))
                    for row in chunk
                ):
                    write_jsonl(lines, [record])
                    yield record

        write_csv(sheet, COLUMNS, records())


def write_corpus(study: Study, folder: Path, tally: Tally) -> None:
    cases = Case.objects.filter(study=study)
    counted, excluded = cases.filter(exclusion=""), cases.exclude(exclusion="")
    outputs = Output.objects.filter(study=study, case__exclusion="")
    remove_names = NameRemover(study)
    exclusions = _records(excluded, "family", "split", case="key", reason="exclusion")
    case_fields = ("family", "split", "kind", "prompt", "reference", "metadata", "parts", "policy")
    case_records = _records(counted, *case_fields, case="key", name="file_name", text="document__text")
    output_fields = ("tool", "run", "text", "context", "abstained", "error", "parts")
    output_records = _records(outputs, *output_fields, case="case__key")
    digests: set[str] = set()
    tables = {
        "questions": (each.scheme.definition() | {"version": each.version} for each in current_questions(study)),
        "cases": (_with_pictures(each, digests) for each in case_records),
        "outputs": (_with_pictures(each, digests) for each in output_records),
        "excluded": (case | {"reason": remove_names(case["reason"])} for case in exclusions),
    }
    for name, records in tables.items():
        with (folder / f"{name}.jsonl").open("wb") as file:
            write_jsonl(file, records)
    if digests:
        # One file, so that the manifest stays short however many there are.
        with ZipFile(folder / "pictures.zip", "w") as archive:
            for digest in sorted(digests):
                archive.writestr(f"{digest}.png", read_picture(study.pk, digest))
    tally.cases, tally.families = counted.count(), counted.values("family").distinct().count()
    tally.discarded = count_discarded(study)
    tally.exclusions.update(map(remove_names, excluded.values_list("exclusion", flat=True).iterator()))


def _with_pictures(record: Record, digests: set[str]) -> Record:
    """Give a record its policy and the digests of its pictures, if it has any, and add those to `digests`."""
    more = {"policy": record.pop("policy", None), "pictures": Transcript.load("", record.pop("parts")).pictures}
    digests.update(more["pictures"])
    return record | {name: value for name, value in more.items() if value}


def _records(rows: QuerySet[Any], *columns: str, **renamed: str) -> Iterator[Record]:
    names = (*renamed, *columns)
    for page in read_pages(rows, *renamed.values(), *columns):
        for _, *values in page:
            yield {name: None if value == "" else value for name, value in zip(names, values, strict=True)}


def _addresses(rows: list[Row]) -> dict[int, Record]:
    found = Item.everything.filter(pk__in=among([row.item for row in rows])).values_list("pk", *ADDRESS.values())
    return {pk: {name: value or None for name, value in zip(ADDRESS, values, strict=True)} for pk, *values in found}


def _carried(rows: list[Row]) -> dict[int, Record]:
    """For each item that is carried over, the outputs under which its answers stand, side for side."""
    items = Item.everything.filter(pk__in=among([row.item for row in rows])).exclude(carried="")
    found = {}
    for pk, how, *names in items.values_list("pk", "carried", *(f"source__{ADDRESS[name]}" for name in _OUTPUTS)):
        sides = [*names[2:], *names[:2]] if how == Item.Carried.TURNED else names
        source = None if how == Item.Carried.TIE else dict(zip(_OUTPUTS, sides, strict=True))
        found[pk] = {"carried_over": True, "carried_from": source}
    return found


def _file_names(rows: list[Row]) -> dict[int, str]:
    named = Case.everything.filter(pk__in=among({row.case for row in rows})).exclude(file_name="")
    return dict(named.values_list("pk", "file_name"))


def _quoted(records: Iterable[tuple[int, Record]]) -> Iterator[Record]:
    """Add the text and page of each record's spans."""
    for (_, record), quotes in with_quotes(records, lambda each: (each[0], list_spans(each[1]))):
        yield add_quotes(record, quotes)


class _Items:
    """Makes the records about items, each after its item's id, and counts them."""

    def __init__(self, study: Study, tally: Tally) -> None:
        self.tally = tally
        self.questions = questions_by_id(study.pk)
        self.counted_origins = study.protocol.counted_origins
        self.is_independent = is_independent(study)
        self.imported = study.protocol.reference == "imported"
        # By item and label: the typed quotes of the answers and rulings just written, for the reference's row.
        self.quotes: dict[tuple[int, str, bool], list[Record]] = {}
        # The items that have an advised blind answer, or carry one over.
        self.advised: set[int] = set()
        self.pseudonym = cache(partial(pseudonym, study))
        self.remove_names = NameRemover(study)

    def reference(self, row: Row, address: Record, file_name: str | None) -> tuple[int, Record]:
        self.tally.count_row(row, address["carried_over"])
        ruled = row.status == Status.ADJUDICATED
        return row.item, (
            _IN_ORDER
            | address
            | {
                "name": file_name,
                "family": row.family,
                "split": row.split or None,
                "status": row.status or None,
                "label": self._typed(row.question, row.label),
                "origin": row.origin or None,
                "spans": row.spans,
                "advised": row.item in self.advised,
                "page_quotes": self.quotes.get((row.item, row.label, ruled), []),
                "pending_reason": self.remove_names(row.reason) if row.status == Status.PENDING else None,
                "ruling_reason": self.remove_names(row.reason) if ruled else None,
                **{flag: getattr(row, flag) if ruled else None for flag in RULING_FLAGS},
            }
        )

    def answers(self, rows: list[Row], addresses: dict[int, Record]) -> Iterator[tuple[int, Record]]:
        """The records of each reviewer's latest answer at each stage. A trial's and repeats are left out."""
        columns = ("item_id", "reviewer_id", "stage", "label", "origin", "spans", "note", "seconds", "assignment_id")
        latest: dict[int, dict[tuple[str, int], Any]] = defaultdict(dict)
        # By source and reviewer, so that what identical outputs share counts once.
        independent: dict[int, dict[int, str]] = defaultdict(dict)
        sharing = Sharing(addresses)
        stored = Answer.objects.filter(item__in=among(sharing.ids)).exclude(
            stage__in=(*TrialSeat.Arm.values, *Answer.REPEATS)
        )
        stored = stored.annotate(alone=self.is_independent).order_by("pk")
        for each in stored.values_list(
            *columns, "page_quotes", "marks", "picked", "alone", "advised", "guidance_version", named=True
        ):
            latest[each.item_id][each.stage, each.reviewer_id] = each
            if each.advised and self._makes_reference(each):
                self.advised.update(sharing.group(each.item_id))
            if each.alone:
                independent[sharing.group(each.item_id)[0]][each.reviewer_id] = each.label
            elif each.stage == Answer.Stage.BLIND:
                independent[sharing.group(each.item_id)[0]].pop(each.reviewer_id, None)
        for row in rows:
            given = [answer for answer in latest[row.item].values() if answer.label]
            self.tally.count_blind(self.questions[row.question], [*independent[row.item].values()])
            for answer in given:
                if answer.page_quotes and self._makes_reference(answer):
                    self.quotes.setdefault((row.item, answer.label, False), []).extend(answer.page_quotes)
                if answer.stage == Answer.Stage.BLIND:
                    self.tally.guidance[answer.guidance_version] += 1
                    self.tally.advised += answer.advised
                self.tally.answers += 1
                self.tally.imported_answers += answer.assignment_id is None
                self.tally.given[answer.reviewer_id][answer.stage] += 1
                record = addresses[row.item] | {
                    "reviewer": self.pseudonym(answer.reviewer_id),
                    "stage": answer.stage,
                    "label": self._typed(row.question, answer.label),
                    "origin": answer.origin,
                    "spans": answer.spans,
                    "page_quotes": answer.page_quotes,
                    "marks": answer.marks,
                    "picked": answer.picked or None,
                    "note": self.remove_names(answer.note) or None,
                    "seconds": answer.seconds,
                    "imported": answer.assignment_id is None,
                    "advised": answer.advised,
                    "guidance_version": answer.guidance_version,
                }
                yield row.item, record

    def rulings(self, addresses: dict[int, Record]) -> Iterator[tuple[int, Record]]:
        """Every decision, the oldest first."""
        for ruling in Ruling.objects.filter(item__in=among(addresses)).select_related("item").order_by("item", "pk"):
            self.quotes[ruling.item_id, ruling.label, True] = ruling.page_quotes
            self.tally.given[ruling.reviewer_id]["ruling"] += 1
            record = addresses[ruling.item_id] | {
                "reviewer": self.pseudonym(ruling.reviewer_id),
                "action": ruling.action,
                "label": self._typed(ruling.item.question_id, ruling.label),
                "origin": ruling.origin,
                "spans": ruling.spans,
                "page_quotes": ruling.page_quotes,
                "reason": self.remove_names(ruling.reason) or None,
                **{flag: getattr(ruling, flag) for flag in RULING_FLAGS},
            }
            yield ruling.item_id, record

    def _makes_reference(self, answer: Any) -> bool:
        if self.imported:
            return bool(answer.stage == Answer.Stage.REFERENCE)
        return answer.stage == Answer.Stage.BLIND and answer.origin in self.counted_origins

    def _typed(self, question_id: int, label: str) -> Any:
        scheme = self.questions[question_id].scheme
        return scheme.typed(self.remove_names(label) if scheme.free_text else label) if label else None
