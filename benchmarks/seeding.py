"""Large synthetic studies with simulated reviewers, written by SQL because importing them would take minutes.

It needs Django set up: call it through `benchmarks.sites.call`, or import it inside `harness.scratch_site`.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction
from django.db.models import F, Model
from django.test import Client

from benchmarks.harness import SENTENCE
from evaluations.access import tokens
from evaluations.assignment.task_plan import plan_tasks
from evaluations.blinding import exposures
from evaluations.models import (
    Answer,
    Assignment,
    Case,
    Document,
    Item,
    ModelRun,
    Output,
    Prediction,
    Reviewer,
    Study,
    Task,
    User,
)
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.questions import read_scheme
from evaluations.studies.horizons import store_horizon
from evaluations.studies.lifecycle import create_study
from evaluations.studies.members import add_member

LABELS = ["a", "b", "c", "d"]
# One item in 13, in place of a random draw.
DISPUTED = "i.id % 13 = 0"


def fill(model: type[Model], source: str, **columns: object) -> None:
    """Insert a row for each row of `source`. `columns` are SQL, and the other fields take their defaults."""
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    values = [str(columns[each.name]).replace("%", "%%") if each.name in columns else "%s" for each in fields]
    defaults = [each.get_db_prep_save(each.get_default(), connection) for each in fields if each.name not in columns]
    if connection.vendor == "postgresql":
        values = [f"CAST({value} AS {each.db_type(connection)})" for value, each in zip(values, fields, strict=True)]
    names = ", ".join(f'"{each.column}"' for each in fields)
    selection = f"SELECT {', '.join(values)} FROM {source.replace('%', '%%')}"
    connection.cursor().execute(f"INSERT INTO {model._meta.db_table} ({names}) {selection}", defaults)


def numbers(count: int) -> str:
    """A source whose column `i` runs from 0."""
    return f"(WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < {count - 1}) SELECT i FROM n) n"


def uid(number: str) -> str:
    return f"printf('%032x', {number})" if connection.vendor == "sqlite" else f"lpad(to_hex({number}), 32, '0')"


@contextmanager
def unchecked() -> Iterator[None]:
    """One transaction that checks no foreign key. Afterwards the query planner has statistics, as after an import."""
    cursor = connection.cursor()
    if connection.vendor == "sqlite":
        cursor.execute("PRAGMA foreign_keys = OFF").execute("PRAGMA cache_size = -500000")
    else:
        cursor.execute("SET session_replication_role = replica")
    with transaction.atomic():
        yield
    for model in (Case, Item, Answer, Prediction, Task):
        cursor.execute(f"ANALYZE {model._meta.db_table}")
    if connection.vendor == "postgresql":
        cursor.execute("CHECKPOINT")


def open_study(slug: str, cases: int) -> None:
    """One four-way question on one-sentence cases, each waiting for two reviewers."""
    with unchecked():
        study = _with_cases(slug, cases, questions=1)
        own = uid(f"{study.pk} * 4294967296 + c.id")
        fill(Item, _asked(study), study=study.pk, uid=own, case="c.id", question="q.id", status="'open'")
        fill(
            Task,
            f"evaluations_item i JOIN evaluations_case c ON c.id = i.case_id WHERE i.study_id = {study.pk}",
            study=study.pk,
            case="c.id",
            document="c.document_id",
            family="c.family",
            newest_case="c.id",
            item_ids="'[' || i.id || ']'",
            position=f"c.id * 7919 % {cases} + 1",
            seats=2,
        )
        Study.objects.filter(pk=study.pk).update(
            last_position=cases, task_count=cases, vacant_count=cases, free_seats=2 * cases
        )


def stopping_study(slug: str, cases: int) -> None:
    """Two tools' outputs on each case, with `overlap = 0.2` and `stop = "when_decided"`."""
    with unchecked():
        protocol = Protocol(overlap=0.2, stop="when_decided")
        study = _with_cases(slug, cases, 1, protocol, about="output", **{"pass": ["a"]})
        Case.everything.filter(study=study).update(deal_order=F("pk"))
        for tool in ("one", "other"):
            own = f"evaluations_case c WHERE c.study_id = {study.pk}"
            fill(Output, own, study=study.pk, case="c.id", tool=f"'{tool}'", text=f"'Reply {len(tool)}'")
        outputs = f"evaluations_output o CROSS JOIN evaluations_question q WHERE q.study_id = {study.pk}"
        about = {"case": "o.case_id", "output": "o.id", "question": "q.id", "uid": uid("o.id")}
        fill(Item, f"{outputs} AND o.study_id = q.study_id", study=study.pk, status="'open'", **about)
        store_horizon(study)
    plan_tasks(study, Case.objects.filter(study=study).values_list("pk", flat=True))
    connection.cursor().execute("ANALYZE")


def answered_study(slug: str, cases: int, questions: int = 1) -> None:
    """Two imported answers for every item."""
    with unchecked():
        study = _with_cases(slug, cases, questions)
        fill(
            Item,
            f"(SELECT c.id * {questions} + q.position AS id, c.id AS c, q.id AS q FROM {_asked(study)}) i",
            study=study.pk,
            uid=uid(f"{study.pk} * 4294967296 + i.id"),
            case="i.c",
            question="i.q",
            status=f"CASE WHEN {DISPUTED} THEN 'pending' ELSE 'agreed' END",
            label=f"CASE WHEN {DISPUTED} THEN '' ELSE 'a' END",
            origin=f"CASE WHEN {DISPUTED} THEN '' ELSE 'human' END",
            queue=f"CASE WHEN {DISPUTED} THEN 'dispute' ELSE '' END",
        )
        for name, label in (("simulated-1", "'a'"), ("simulated-2", "CASE i.queue WHEN '' THEN 'a' ELSE 'b' END")):
            reviewer = Reviewer.objects.create(study=study, name=name)
            items = f"evaluations_item i WHERE i.study_id = {study.pk}"
            fill(Answer, items, study=study.pk, item="i.id", reviewer=reviewer.pk, stage="'blind'", label=label)


def predicted_study(slug: str, cases: int, questions: int) -> None:
    """As `answered_study`, with a model that is wrong on one item in 7, and a region for each case."""
    answered_study(slug, cases, questions)
    study = Study.objects.get(slug=slug)
    with unchecked():
        run = ModelRun.objects.create(study=study, model="simulated")
        items, label = f"evaluations_item i WHERE i.study_id = {study.pk}", "CASE i.id % 7 WHEN 0 THEN 'b' ELSE 'a' END"
        fill(Prediction, items, study=study.pk, item="i.id", model_run=run.pk, label=label)
        for place, region in enumerate(("north", "south", "east", "west")):
            Case.everything.alias(place=F("pk") % 4).filter(study=study, place=place).update(
                metadata={"region": region}
            )


def get_ahead(slug: str, name: str, count: int) -> None:
    """Leave a study as if one reviewer had locked its next `count` tasks."""
    reviewer = Reviewer.objects.get(study__slug=slug, name=name)
    study, start = reviewer.study, reviewer.position_cursor
    own = {"study": study.pk, "reviewer": reviewer.pk}
    wanted = f"t.study_id = {study.pk} AND t.position > {start} AND t.position <= {start + count}"
    with unchecked():
        fill(
            Assignment,
            f"evaluations_task t WHERE {wanted}",
            **own,
            uid=uid("t.id"),
            task="t.id",
            state="'locked'",
            item_ids="t.item_ids",
            slots="t.slots",
            expires_at="CURRENT_TIMESTAMP",
        )
        seats = "evaluations_task t JOIN evaluations_assignment a ON a.task_id = t.id"
        items = f"{seats} JOIN evaluations_item i ON i.case_id = t.case_id WHERE {wanted}"
        fill(Answer, items, **own, item="i.id", assignment="a.id", stage="'blind'", label="'a'")
        tasks = Task.objects.filter(study=study, position__range=(start + 1, start + count))
        tasks.update(taken=1, queued=F("position") + study.last_position)
        Study.objects.filter(pk=study.pk).update(
            last_position=2 * study.last_position, free_seats=F("free_seats") - count
        )
        Reviewer.objects.filter(pk=reviewer.pk).update(
            position_cursor=start + count, shut_out_count=F("shut_out_count") + count
        )


@transaction.atomic
def join(slug: str, names: list[str], role: str) -> list[dict[str, str]]:
    """Each new member's API token and session. Leads have opened the results, and admins have unblinded."""
    study, members = Study.objects.get(slug=slug), []
    for name in names:
        user, _ = User.objects.get_or_create(username=name)
        member = add_member(study, user, role)
        if member.is_lead:
            (exposures.unblind if member.is_admin else exposures.log_results_seen)(member)
        browser = Client()
        browser.force_login(user)
        members.append({"name": name, "token": tokens.issue(user), "session": browser.cookies["sessionid"].value})
    return members


def count_answers() -> int:
    return Answer.objects.count()


def _with_cases(slug: str, cases: int, questions: int, protocol: Protocol | None = None, **more: object) -> Study:
    asked = {"prompt": "Which kind?", "type": "choice", "labels": LABELS, **more}
    schemes = (read_scheme({"key": f"q{n}", **asked}) for n in range(questions))
    study = create_study(slug, slug, protocol or Protocol(), schemes)
    fill(Document, numbers(cases), study=study.pk, text=f"'Passage ' || i || ': {SENTENCE}'")
    key = "'c' || (100000000 + d.id)"
    documents = f"evaluations_document d WHERE d.study_id = {study.pk}"
    fill(Case, documents, study=study.pk, uid=uid("d.id"), key=key, family=key, document="d.id")
    store_horizon(study)
    return study


def _asked(study: Study) -> str:
    both = f"c.study_id = {study.pk} AND q.study_id = {study.pk}"
    return f"evaluations_case c CROSS JOIN evaluations_question q WHERE {both}"
