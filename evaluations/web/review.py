"""A reviewer's pages: the next piece of work, what they can do with it, and their own past work."""

from contextlib import suppress
from functools import wraps
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect, replace_url
from pydantic import BaseModel

from evaluations.access.scope import own_assignment
from evaluations.blinding.acceptance import opens_when_accepted
from evaluations.blinding.values import GuessSheet, NoWork, Reveal, Sheet
from evaluations.errors import Forbidden, Invalid, Problem, Refusal
from evaluations.inputs.bodies import Skip
from evaluations.inputs.forms import read_form
from evaluations.review import blind_answers, exercise_scores, flow, history, messages, notices, revisions
from evaluations.review.reveal import reveal
from evaluations.schemes.answers import Submission
from evaluations.schemes.messages import NewQuestion
from evaluations.studies.horizons import horizon_of, unblinded_horizon
from evaluations.team.workers import ends_work
from evaluations.web import review_screens as screens
from evaluations.web.guards import Member, OwnAssignment, View, assignment_page, study_page, visitor
from evaluations.web.refusals import flash_refusal


class Leaving(BaseModel):
    # The browser is on its way to another page, and wants no screen.
    leaving: bool = False


def action(view: View) -> View:
    """Wrap a POST from the review screen. A refusal goes back as JSON, so that the screen keeps its input."""

    @wraps(view)
    def answered(request: HttpRequest, assignment: OwnAssignment) -> HttpResponseBase:
        try:
            return view(request, assignment)
        except Refusal as refusal:
            problems = refusal.problems if isinstance(refusal, Invalid) else [Problem(str(refusal))]
            listed = [{"field": problem.field, "cause": problem.cause} for problem in problems]
            return JsonResponse({"problems": listed}, status=refusal.status)

    return assignment_page(require_POST(answered))


@study_page()
@require_GET
def review(request: HttpRequest, member: Member) -> HttpResponse:
    return _next_screen(request, member)


@action
def draft(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    try:
        blind_answers.save_draft(assignment, _submission(request))
    except blind_answers.NewerDraft as newer:
        return JsonResponse({"newer": {"number": newer.number, "answers": newer.answers}})
    return HttpResponse(status=204)


@action
def lock(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    submission = _submission(request)
    if _after(assignment.uid) in request.session:
        blind_answers.lock(assignment, submission)
        return _way_back(request, assignment)
    return _move_on(request, assignment.reviewer, flow.Lock(assignment, submission))


@action
def skip(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    blind_answers.skip(assignment, read_form(request, Skip).reason.strip())
    if _after(assignment.uid) in request.session:
        return _way_back(request, assignment)
    return _move_on(request, assignment.reviewer)


@action
def ask(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    question = read_form(request, NewQuestion, json_in="question")
    if not question.park:
        messages.ask_lead(assignment, question)
        return HttpResponse(status=204)
    blind_answers.save_draft(assignment, _submission(request))
    messages.ask_lead(assignment, question)
    return _move_on(request, assignment.reviewer)


@action
def revise(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    revisions.revise(assignment, _submission(request))
    if read_form(request, Leaving).leaving:
        return HttpResponse(status=204)
    return _move_on(request, assignment.reviewer)


@action
def amend(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    return _own_screen(request, assignment, amended_as=revisions.amend(assignment, _submission(request)))


@assignment_page
@require_POST
def take_back(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    with flash_refusal(request):
        blind_answers.take_back(assignment)
    return redirect("work-item", assignment.uid)


@assignment_page
@require_GET
def work_item(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    return _own_screen(request, assignment)


@assignment_page
@require_GET
def steps(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    return screens.later_steps(history.own_work(assignment).sheet)


@assignment_page
@require_GET
def notice(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    headers = {"Can-Lock": "yes" if notices.can_lock(assignment) else "no"}
    return HttpResponse(notices.find_notice(assignment), content_type="text/plain; charset=utf-8", headers=headers)


@study_page()
@require_GET
def work(request: HttpRequest, member: Member) -> HttpResponse:
    asked = request.GET.get("page", "")
    page = max(int(asked), 1) if asked.isdecimal() and len(asked) < 9 else 1
    lines, older = history.work_lines(member, page)
    sent, sent_earlier = messages.list_own_messages(member, page) if member.has_messages else ([], False)
    context = {"lines": lines, "asked": sent, "older": older or sent_earlier, "page": page}
    return render(request, "review/work.html", context)


def _submission(request: HttpRequest) -> Submission:
    return read_form(request, Submission, json_in="submission")


def come_back_after(request: HttpRequest, assignment: UUID, address: str) -> None:
    """Go to this address, not to the next case, once the assignment is locked or skipped."""
    request.session[_after(assignment)] = address


def _after(assignment: UUID) -> str:
    return f"after-{assignment}"


def _way_back(request: HttpRequest, assignment: OwnAssignment) -> HttpResponse:
    return HttpResponseClientRedirect(request.session.pop(_after(assignment.uid)))


def _move_on(request: HttpRequest, member: Member, lock: flow.Lock | None = None) -> HttpResponse:
    """The next screen, at the address that gives it again on a reload."""
    screen, address = _next_screen(request, member, lock), reverse("review", args=[member.study.slug])
    # Changing the address costs the browser several milliseconds, even to the one that it has.
    is_there = request.headers.get("HX-Current-URL", "").endswith(address)
    return screen if is_there else replace_url(screen, address)


def _next_screen(request: HttpRequest, member: Member, lock: flow.Lock | None = None) -> HttpResponse:
    step = flow.next_step(member, lock)
    if isinstance(step, flow.FeedbackDue):
        return HttpResponseClientRedirect(reverse("work-item", args=[step.assignment]))
    if isinstance(step, Sheet):
        return _answering(request, member, step)
    if isinstance(step, NoWork) and visitor(request).is_worker and ends_work(member, step):
        address = reverse("take-part-end")
        return (
            HttpResponseClientRedirect(address)
            if request.method == "POST" or request.headers.get("HX-Request")
            else redirect(address)
        )
    if isinstance(step, NoWork):
        has_seen_all = bool(member.unblinded_through) and unblinded_horizon(member).covers(horizon_of(member.study))
        return screens.no_work_screen(request, step, has_seen_all, opens_when_accepted(member.study))
    if isinstance(step, GuessSheet):
        return screens.guess_screen(request, step)
    assignment = own_assignment(visitor(request), step.assignment)
    shown = reveal(assignment)
    return screens.reveal_screen(request, history.own_work(assignment), shown)


def _own_screen(request: HttpRequest, assignment: OwnAssignment, amended_as: str = "") -> HttpResponse:
    if exercise_scores.has_feedback(assignment):
        return render(request, "review/feedback.html", {"feedback": exercise_scores.feedback(assignment)})
    own = history.open_work(assignment)
    if own.sheet.state in ("open", "expired"):
        return _answering(request, assignment.reviewer, own.sheet)
    if own.sheet.state != "locked":
        return screens.set_aside_screen(request, own.sheet)
    shown = own.sheet.aids or Reveal((), ())
    # Looking back shows only suggestions that were seen before, and only while the study still shows any.
    if own.revealed:
        with suppress(Forbidden):
            shown = reveal(assignment)
    return screens.past_work_screen(request, own, shown, amended_as)


def _answering(request: HttpRequest, member: Member, sheet: Sheet) -> HttpResponse:
    return screens.answer_screen(request, sheet, suggestions_follow=member.study.protocol.suggestions == "after")


urlpatterns = [
    path("s/<slug:slug>/review/", review, name="review"),
    path("s/<slug:slug>/work/", work, name="work"),
    path("work/<uuid:assignment>/", work_item, name="work-item"),
    path("work/<uuid:assignment>/steps/", steps, name="work-steps"),
    path("work/<uuid:assignment>/notice/", notice, name="work-notice"),
    path("work/<uuid:assignment>/draft/", draft, name="work-draft"),
    path("work/<uuid:assignment>/lock/", lock, name="work-lock"),
    path("work/<uuid:assignment>/skip/", skip, name="work-skip"),
    path("work/<uuid:assignment>/ask/", ask, name="work-ask"),
    path("work/<uuid:assignment>/revise/", revise, name="work-revise"),
    path("work/<uuid:assignment>/amend/", amend, name="work-amend"),
    path("work/<uuid:assignment>/take-back/", take_back, name="work-take-back"),
]
