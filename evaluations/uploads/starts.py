"""What a start does besides its import: it records the release rule, names the study, and launches it."""

from collections.abc import Iterator, Sequence

from django.db.models import Count, Max

from evaluations.blinding.acceptance import open_or_wait
from evaluations.editing.protocol import change_protocol
from evaluations.editing.readiness import readiness
from evaluations.editing.templates import is_from_a_template
from evaluations.errors import Invalid, Problem
from evaluations.importers.mapping.start import Start
from evaluations.importers.preview import Outlook
from evaluations.models import Answer, Case, Reviewer, Study
from evaluations.schemes.decision import Rules, settle_rules
from evaluations.schemes.questions import Scheme, read_scheme
from evaluations.schemes.validation import validated
from evaluations.studies.backlog import catch_up
from evaluations.studies.lifecycle import ask_for_deletion, checked_title
from evaluations.studies.questions import current_questions
from evaluations.studies.transactions import study_transaction

MOST_REVIEWERS = 100


def check_start(start: Start, outlook: Outlook) -> None:
    """Refuse a start that leaves open what no file can say."""
    checked_title(start.title)
    if problems := list(_find_unsaid(start, outlook)):
        raise Invalid(problems)
    if start.kind == "versions":
        _read_rules(start)


def _find_unsaid(start: Start, outlook: Outlook) -> Iterator[Problem]:
    proposed = [read_scheme(each) for each in outlook.new_questions]
    if any(map(start.is_unworded, proposed)):
        yield Problem("The sheet does not say what its raters were asked. Write the question.")
    if start.kind == "documents" and not (proposed or start.statements or outlook.problems):
        yield Problem("No sheet names a question. Write at least one.")
    if start.kind == "versions" and outlook.tools and start.baseline not in outlook.tools:
        yield Problem("Say which version is in use now.")


def release_rules(start: Start | None, questions: Sequence[Scheme]) -> Rules | None:
    return settle_rules(_read_rules(start), questions) if start and start.baseline else None


def _read_rules(start: Start) -> Rules:
    return validated(Rules, {"baseline": start.baseline or None, "max_drop": start.max_drop})


def launch(admin: Reviewer, start: Start) -> None:
    """Open the study, now or once its masking is accepted. One that lacks anything else stays a draft."""
    study = admin.study
    more = {"reviewers": min(_count_raters(study) + start.more_reviewers, MOST_REVIEWERS)}
    change_protocol(admin, {"title": start.title, **(more if start.kind == "ratings" else {})})
    catch_up(study)
    with study_transaction(study):
        if study.state == Study.State.DRAFT and all(each.step == "masking" for each in readiness(study).missing):
            open_or_wait(study, admin)


def _count_raters(study: Study) -> int:
    """The most seats that imported answers fill on any item."""
    answers = Answer.objects.filter(study=study, stage=Answer.Stage.BLIND, origin__in=study.protocol.counted_origins)
    counts = answers.values("item").annotate(raters=Count("reviewer", distinct=True))
    return int(counts.aggregate(most=Max("raters", default=0))["most"])


def drop_if_unused(study: Study) -> bool:
    """Delete the draft of a start that was cancelled, unless something has been put into it. True if it is gone."""
    has_more = (
        Case.everything.filter(study=study).exists()
        or Reviewer.objects.filter(study=study).count() > 1
        or not all(is_from_a_template(each.scheme) for each in current_questions(study))
    )
    if not has_more:
        ask_for_deletion(study)
    return not has_more
