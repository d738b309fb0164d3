"""The Set-up tab: a study's questions, guidance and rules, its preview, and its launch."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import include, path
from django.views.decorators.http import require_POST, require_safe
from pydantic import BaseModel

from evaluations.blinding import exposures
from evaluations.blinding.preview import worth_checking
from evaluations.editing import new_studies, questions, states
from evaluations.editing.import_undo import list_imports
from evaluations.editing.preview import preview
from evaluations.editing.protocol import change_protocol, editable_protocol
from evaluations.editing.readiness import CHARACTERS_A_MINUTE, SECONDS_AN_ANSWER, readiness
from evaluations.editing.templates import TEMPLATES, is_from_a_template
from evaluations.errors import Invalid, NotFound, Problem
from evaluations.formats import limits
from evaluations.inputs.bodies import Deletion, NewState
from evaluations.inputs.forms import read_form, typed_fields
from evaluations.models import Question, Reviewer, Role, Study
from evaluations.studies.overlap import Overlap
from evaluations.studies.questions import current_questions
from evaluations.uploads import workflow
from evaluations.web import review_screens
from evaluations.web.forms import form_page
from evaluations.web.guards import signed_in, study_page, visitor
from evaluations.web.refusals import Attempt, flash_refusal
from evaluations.web.setup_forms import ExampleForms, GuidanceForm, QuestionForm, RulesForm

NOW = {
    "open": "The study is open for review.",
    "paused": "The study is paused. Nobody gets a new case, and drafts are kept.",
    "closed": "The study is closed. It takes no more answers or rulings.",
}


class AddMore(BaseModel):
    more: bool = False


@signed_in
@form_page
def new(request: HttpRequest) -> HttpResponse:
    user = visitor(request)
    new_studies.require_may_create(user)
    with Attempt(request) as attempt:
        if request.method == "POST":
            return redirect("setup", new_studies.start_study(user, read_form(request, new_studies.NewStudy)).study.slug)
    return attempt.render("setup/new.html", {"templates": TEMPLATES, "limits": limits})


@study_page(Role.ADMIN)
@require_safe
def setup(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    study, asked = admin.study, current_questions(admin.study)
    schemes = [each.scheme for each in asked]
    check = readiness(study)
    context = {
        "study": study,
        "protocol": study.protocol,
        "questions": [(each, study.state == Study.State.DRAFT and is_from_a_template(each.scheme)) for each in asked],
        "check": check,
        "reviewers": Overlap.of(study).describe(),
        "hours": check.minutes_left / 60,
        "pace": {"characters": CHARACTERS_A_MINUTE, "seconds": SECONDS_AN_ANSWER},
        "brings": next((each.brings for each in TEMPLATES.values() if each.questions == schemes), ""),
        "can_name": check.outputs or not schemes or any(each.scores_tools for each in schemes),
        "unfinished": workflow.unfinished_uploads(admin),
        "imports": list_imports(study, admin),
        "copying": new_studies.copying(study),
        "masked": worth_checking(admin),
        "unblinded": exposures.is_unblinded(admin),
        "limits": limits,
    }
    return render(request, "setup/setup.html", context)


@study_page(Role.ADMIN)
@form_page
def question(request: HttpRequest, admin: Reviewer, number: int | None = None) -> HttpResponse:
    """Add or edit a question. A question is addressed by its place, which stays the same through its versions."""
    study = admin.study
    stored = None if number is None else _question_at(study, number)
    form = QuestionForm(
        typed_fields(request) or None, initial=stored.written.definition() if stored else _likely_next(study)
    )
    answered = stored is not None and questions.has_answers(study, stored.key)
    with Attempt(request, form) as attempt:
        if form.is_valid():
            scheme = form.scheme(stored.key if stored else None, {each.key for each in current_questions(study)})
            if stored is None:
                questions.add_question(admin, scheme)
            else:
                questions.revise_question(admin, scheme, form.cleaned_data["change"] or None)
            messages.success(request, "The question is saved.")
            return redirect("setup", study.slug)
    context = {
        "stored": stored,
        "answered": answered,
        "main": form.rows("prompt", "type", "about", "labels", "pass", "min", "max", "better", "ranked", "guidance"),
        "more": form.rows("primary", "level", "tolerance", "fields", "judges", *(() if stored else ("key",))),
    }
    return attempt.render("setup/question.html", context)


@study_page(Role.ADMIN)
@require_POST
def remove_question(request: HttpRequest, admin: Reviewer, number: int) -> HttpResponse:
    with flash_refusal(request):
        questions.remove_question(admin, _question_at(admin.study, number).key)
        messages.success(request, "The question is removed.")
    return redirect("setup", admin.study.slug)


@study_page(Role.ADMIN)
@form_page
def guidance(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    stored, typed = editable_protocol(admin), typed_fields(request) or None
    form = GuidanceForm(typed, initial=stored)
    examples = ExampleForms(typed, initial=None if typed else stored["examples"])
    with Attempt(request, form) as attempt:
        if typed and not examples.management_form.is_valid():
            examples = ExampleForms(initial=stored["examples"])
            raise Invalid("The examples did not arrive whole. Check them, and save again.")
        if form.is_valid() and examples.is_valid():
            given = [each for each in examples.cleaned_data if any(each.values())]
            if lacking := [place for place, each in enumerate(given, 1) if not (each["text"] and each["answer"])]:
                raise Invalid(Problem(f"example {place} needs both a passage and its answer") for place in lacking)
            more = read_form(request, AddMore).more
            change_protocol(admin, {**form.cleaned_data, "examples": given})
            messages.success(request, "The guidance is saved.")
            return redirect("setup-guidance" if more else "setup", admin.study.slug)
    return attempt.render("setup/guidance.html", {"examples": examples})


@study_page(Role.ADMIN)
@form_page
def rules(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    form = RulesForm(typed_fields(request) or None, editable_protocol(admin))
    with Attempt(request, form) as attempt:
        if form.is_valid():
            change_protocol(admin, form.cleaned_data)
            messages.success(request, "The rules are saved.")
            return redirect("setup", admin.study.slug)
    return attempt.render("setup/rules.html", {})


@study_page(Role.ADMIN)
@form_page
def preview_screen(request: HttpRequest, admin: Reviewer, number: int) -> HttpResponse:
    """Show a task as a reviewer would get it. Locking posts here, which drops the answers and shows another case."""
    follow = admin.study.protocol.suggestions == "after"
    return review_screens.preview_screen(request, preview(admin, number), follow, max(number, 1))


@study_page(Role.ADMIN)
@require_POST
def state(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        states.change_state(admin, read_form(request, NewState).state)
        messages.success(request, NOW.get(admin.study.state, "Nothing has changed."))
    return redirect("setup", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def copy(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        admin = new_studies.copy_study(admin, read_form(request, new_studies.NewCopy))
        messages.success(request, "This is the copy. It is a draft, and you are its only member.")
    return redirect("setup", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flash_refusal(request):
        states.confirm_deletion(admin, read_form(request, Deletion).confirm)
        messages.success(request, f"“{admin.study.title}” is deleted.")
        return redirect("home")
    return redirect("setup", admin.study.slug)


def _likely_next(study: Study) -> dict[str, str]:
    """The starting values for a new question. Whoever has asked about outputs will mostly ask more about them."""
    of_outputs = any(each.scheme.about == "output" for each in current_questions(study))
    return {"type": "choice", "about": "output"} if of_outputs else {}


def _question_at(study: Study, position: int) -> Question:
    if found := next((each for each in current_questions(study) if each.position == position), None):
        return found
    raise NotFound("There is no such question.")


urlpatterns = [
    path("", include("evaluations.web.uploads")),
    path("", include("evaluations.web.documents")),
    path("", include("evaluations.web.imports")),
    path("new/", new, name="new"),
    path("s/<slug:slug>/setup/", setup, name="setup"),
    path("s/<slug:slug>/setup/questions/new", question, name="setup-question-new"),
    path("s/<slug:slug>/setup/questions/<int:number>", question, name="setup-question"),
    path("s/<slug:slug>/setup/questions/<int:number>/remove", remove_question, name="setup-question-remove"),
    path("s/<slug:slug>/setup/guidance", guidance, name="setup-guidance"),
    path("s/<slug:slug>/setup/rules", rules, name="setup-rules"),
    path("s/<slug:slug>/setup/preview/<int:number>", preview_screen, name="setup-preview"),
    path("s/<slug:slug>/setup/state", state, name="setup-state"),
    path("s/<slug:slug>/setup/copy", copy, name="setup-copy"),
    path("s/<slug:slug>/setup/delete", delete, name="setup-delete"),
]
