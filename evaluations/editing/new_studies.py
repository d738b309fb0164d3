"""A new study, from a template or as a copy. It is a draft until its admin launches it."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path, PurePosixPath
from typing import Annotated

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import dateformat, timezone
from django.utils.text import slugify
from pydantic import Field

from evaluations.access.scope import require_role
from evaluations.assignment.example_tasks import close_example_tasks
from evaluations.blinding import exposures
from evaluations.blinding.viewers import carry_viewers
from evaluations.conversations.cells import CASE_FIELDS, OUTPUT_FIELDS, with_case_cells, with_output_cells
from evaluations.conversations.writing import picture_path
from evaluations.corpus.chunks import chunks
from evaluations.corpus.documents import reading_files
from evaluations.corpus.example_cases import example_families, store_example_case
from evaluations.corpus.paged_reads import read_pages
from evaluations.corpus.pictures import picture_digests, read_picture
from evaluations.editing.protocol import NAMELESS
from evaluations.editing.templates import STARTS, TEMPLATES, Template
from evaluations.errors import Forbidden, Invalid, Problem
from evaluations.formats.documents import readings
from evaluations.formats.foreign.conversion import filled_cells
from evaluations.importers.run import ImportContents, import_rows
from evaluations.importers.sources import Source, SourceRow
from evaluations.jobs.keys import key_of
from evaluations.jobs.progress import report_progress
from evaluations.jobs.queue import enqueue
from evaluations.models import Case, Job, Output, Reviewer, Role, Study, Terms, User
from evaluations.models.bulk import among
from evaluations.models.studies import EVERY_CASE
from evaluations.schemes.protocol import Facts, Protocol
from evaluations.schemes.questions import Scheme
from evaluations.schemes.validation import Strict, Text
from evaluations.scratch import scratch_folder
from evaluations.studies.events import EventKey, emit
from evaluations.studies.horizons import Horizon, unblinded_horizon
from evaluations.studies.lifecycle import create_study
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import versions
from evaluations.studies.tool_versions import HELD_AGAINST, JOINED
from evaluations.studies.transactions import study_transaction

# The settings that a copy keeps though its admin is still blind.
SEEN_BLIND = {*NAMELESS, "quota", "pass_mark", "check_every"}


class NewStudy(Strict):
    title: Text
    # Made from the title unless given.
    slug: Text = ""
    template: Text = "blank"
    reviewers: Annotated[int, Field(ge=1, le=100)] = 2


class NewCopy(Strict):
    title: Text
    slug: Text = ""
    # With their documents and outputs, and without predictions or answers.
    cases: bool = False


def require_may_create(user: User) -> None:
    if not user.may_create_studies:
        raise Forbidden("Only someone who runs this site or leads a study can create one.")


def start_study(user: User, new: NewStudy) -> Reviewer:
    """Create a draft from a template, and give the user's membership, as its admin."""
    require_may_create(user)
    if new.template not in TEMPLATES:
        raise Invalid(Problem(f"choose one of {', '.join(TEMPLATES)}", field="template"))
    return _draft_from(user, new, TEMPLATES[new.template])


def start_from_files(user: User, kind: str) -> Reviewer:
    """Create the draft for one of `STARTS`. Reviewers see its title, so that is not made from any file's name."""
    require_may_create(user)
    template = STARTS[kind]
    title = f"{template.title}, {dateformat.format(timezone.now(), 'j M Y')}"
    return _draft_from(user, NewStudy(title=title, slug=_free_slug(template.title), reviewers=1), template)


def _draft_from(user: User, new: NewStudy, template: Template) -> Reviewer:
    settings = {"guidance": template.guidance, "stop": template.stop, "suggestions": template.suggestions}
    return _draft(user, new, Protocol.model_validate({"reviewers": new.reviewers, **settings}), template.questions)


def copy_study(admin: Reviewer, new: NewCopy) -> Reviewer:
    """Create a draft with this study's protocol and questions.

    Copying cases takes unblinding, or an admin could unblind the copy and still count as blind here.
    """
    require_role(admin, Role.ADMIN)
    assert admin.user
    require_may_create(admin.user)
    study = admin.study
    if new.cases:
        exposures.require_unblinded(admin)
    left_out = {"models", "suggest_from"} if exposures.is_unblinded(admin) else study.settings.keys() - SEEN_BLIND
    protocol = Protocol.model_validate(
        {name: value for name, value in study.settings.items() if name not in {*left_out, "due"}}
    )
    if not new.cases and protocol.tools:
        # When a tool joined is the history of these outputs.
        marks = {JOINED, HELD_AGAINST}
        tools = {
            name: Facts(**its.model_dump(exclude=marks, exclude_unset=True)) for name, its in protocol.tools.items()
        }
        protocol = protocol.model_copy(update={"tools": tools})
    with transaction.atomic():
        owner = _draft(admin.user, new, protocol, [each.scheme for each in current_questions(study)])
        if rules := versions(study, Terms.Kind.RULES).last():
            # Rules that were fitted to these cases' results are no more blind in a copy of them.
            late = new.cases and rules.after_unblinding
            content = rules.content if new.cases else rules.content | {"baseline": None}
            Terms.objects.create(
                study=owner.study, kind=rules.kind, content=content, reviewer=owner, after_unblinding=late
            )
        emit(study, admin, EventKey.STUDY_COPIED, to=owner.study.slug, cases=new.cases)
        if new.cases:
            carry_viewers(study, owner.study)
            enqueue(copy_cases, owner.study, source=study.pk, owner=owner.pk, through=list(unblinded_horizon(admin)))
    return owner


def copying(study: Study) -> Job | None:
    return Job.objects.filter(study=study, function=key_of(copy_cases)).last()


def copy_cases(job: Job, source: int, owner: int, through: Sequence[int] = (EVERY_CASE, EVERY_CASE)) -> None:
    """Copy the cases and outputs on which its owner had unblinded, and none that came while the job waited."""
    reach = Horizon(*through)
    admin = Reviewer.objects.select_related("study", "user").get(pk=owner)
    ids = list(
        Case.with_exercises.filter(study=source, exclusion="", pk__lte=reach.case)
        .order_by("pk")
        .values_list("pk", flat=True)
    )
    with scratch_folder() as folder:
        for digest in picture_digests(source):
            (path := folder / picture_path(digest)).parent.mkdir(exist_ok=True)
            path.write_bytes(read_picture(source, digest))
        tables = {"cases": _cases(ids, folder), "outputs": _outputs(ids, reach.output)}
        delivery = ImportContents([Source(name, rows, folder=folder, exported=True) for name, rows in tables.items()])
        import_rows(
            admin.study, delivery, by=admin.user, progress=lambda rows, step: report_progress(job, rows, None, step)
        )
    _carry_examples(source, admin.study)
    exposures.unblind(admin, "copied the cases from a study in which they had unblinded")


def _carry_examples(source: int, copy: Study) -> None:
    """The copy has the same examples in its guidance, so it cannot review their families blind either."""
    families = set(example_families(source))
    with study_transaction(copy):
        cases = Case.with_exercises.filter(study=copy, family__in=families).exclude(family__in=example_families(copy))
        for case in {case.family: case for case in cases}.values():
            store_example_case(case)
        close_example_tasks(copy, families)


@transaction.atomic
def _draft(user: User, new: NewStudy | NewCopy, protocol: Protocol, questions: Iterable[Scheme]) -> Reviewer:
    study = create_study(new.slug.strip() or _free_slug(new.title), new.title, protocol, questions, Study.State.DRAFT)
    admin = Reviewer.objects.create(study=study, user=user, name=user.username, role=Role.ADMIN)
    emit(study, admin, EventKey.STUDY_STARTED)
    return admin


def _free_slug(title: str) -> str:
    stem = slugify(title)[:60].strip("-") or "study"
    taken = set(Study.objects.filter(slug__startswith=stem).values_list("slug", flat=True))
    return next(slug for number in count(1) if (slug := stem if number == 1 else f"{stem}-{number}") not in taken)


def _cases(ids: list[int], folder: Path) -> Iterator[SourceRow]:
    same = ("family", "split", "kind", "prompt", "reference", "exercise", "file_name", *CASE_FIELDS)
    columns = ("key", "metadata", "document", "document__text", "document__original", *same)
    (folder / "readings").mkdir()
    for chunk in chunks(ids):
        reading_paths = {}
        for document, name, data in reading_files(Case.with_exercises.filter(pk__in=among(chunk))):
            reading_paths[document] = name
            (folder / name).write_bytes(data)
        cases = chain.from_iterable(read_pages(Case.with_exercises.filter(pk__in=among(chunk)), *columns))
        for _, key, metadata, document, text, original, *values in cases:
            row = dict(zip(same, values, strict=True)) | {"case": key, "text": text or ""}
            row[readings.COLUMN] = reading_paths.get(document, "")
            if original:
                row["file"] = PurePosixPath(original).name
                with default_storage.open(original) as kept, (folder / row["file"]).open("wb") as copy:
                    shutil.copyfileobj(kept, copy)
            yield key, 0, metadata | filled_cells(with_case_cells(row))


def _outputs(ids: list[int], newest: int) -> Iterator[SourceRow]:
    same = ("tool", "run", "text", "error", "context", "abstained", "seconds", "cost", *OUTPUT_FIELDS)
    for chunk in chunks(ids):
        outputs = Output.with_exercises.filter(case__in=among(chunk), pk__lte=newest)
        for _, key, metadata, *values in chain.from_iterable(read_pages(outputs, "case__key", "metadata", *same)):
            yield (
                key,
                0,
                metadata | filled_cells(with_output_cells(dict(zip(same, values, strict=True)))) | {"case": key},
            )
