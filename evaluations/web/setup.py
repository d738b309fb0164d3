"""The Set-up tab: a study's questions, guidance and rules, its preview, and its launch."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import include, path
from django.views.decorators.http import require_POST, require_safe

from evaluations.blinding import sight
from evaluations.blinding.preview import worth_checking
from evaluations.editing import questions, starting, states, uploads
from evaluations.editing.preview import preview
from evaluations.editing.protocol import change_protocol, editable
from evaluations.editing.readiness import CHARACTERS_A_MINUTE, SECONDS_AN_ANSWER, readiness
from evaluations.editing.templates import TEMPLATES, is_from_a_template
from evaluations.errors import Invalid, NotFound, Problem
from evaluations.formats import limits
from evaluations.models import Question, Reviewer, Role, Study
from evaluations.schemes.validation import refusing, validated
from evaluations.studies.questions import current_questions
from evaluations.web import review_screens
from evaluations.web.forms import form_page, shown_in
from evaluations.web.guards import signed_in, study_page, visitor
from evaluations.web.refusals import flashing
from evaluations.web.setup_forms import ExampleForms, GuidanceForm, QuestionForm, RulesForm

NOW = {
    "open": "The study is open for review.",
    "paused": "The study is paused. Nobody gets a new case, and drafts are kept.",
    "closed": "The study is closed. It takes no more answers or rulings.",
}


@signed_in
@form_page
def new(request: HttpRequest) -> HttpResponse:
    user, typed, refusal = visitor(request), request.POST, None
    starting.require_may_create(user)
    if request.method == "POST":
        try:
            wanted = validated(
                starting.NewStudy, {name: typed.get(name, "") for name in ("title", "template", "reviewers")}
            )
            return redirect("setup", starting.start_study(user, wanted).study.slug)
        except Invalid as error:
            refusal = error
    context = {"templates": TEMPLATES, "typed": typed, "refusal": refusal, "limits": limits}
    return render(request, "setup/new.html", context, status=400 if refusal else 200)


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
        "hours": check.minutes_left / 60,
        "pace": {"characters": CHARACTERS_A_MINUTE, "seconds": SECONDS_AN_ANSWER},
        "brings": next((each.brings for each in TEMPLATES.values() if each.questions == schemes), ""),
        "unfinished": uploads.unfinished(admin),
        "copying": starting.copying(study),
        "masked": worth_checking(admin),
        "unblinded": sight.is_unblinded(admin),
        "limits": limits,
    }
    return render(request, "setup/setup.html", context)


@study_page(Role.ADMIN)
@form_page
def question(request: HttpRequest, admin: Reviewer, number: int | None = None) -> HttpResponse:
    """A question is addressed by its place, which stays the same through its versions."""
    study = admin.study
    stored = None if number is None else _question_at(study, number)
    form = QuestionForm(request.POST or None, initial=stored.written.definition() if stored else _likely_next(study))
    answered = stored is not None and questions.has_answers(study, stored.key)
    if form.is_valid():
        with shown_in(form):
            scheme = form.scheme(stored.key if stored else None, {each.key for each in current_questions(study)})
            if stored is None:
                questions.add_question(admin, scheme)
            else:
                questions.revise_question(admin, scheme, form.cleaned_data["change"] or None)
            messages.success(request, "The question is saved.")
            return redirect("setup", study.slug)
    context = {
        "form": form,
        "stored": stored,
        "answered": answered,
        "main": form.rows("prompt", "type", "about", "labels", "pass", "min", "max", "better", "ranked", "guidance"),
        "more": form.rows("primary", "level", "tolerance", "fields", "judges", *(() if stored else ("key",))),
    }
    return render(request, "setup/question.html", context, status=400 if form.errors else 200)


@study_page(Role.ADMIN)
@require_POST
def remove_question(request: HttpRequest, admin: Reviewer, number: int) -> HttpResponse:
    with flashing(request):
        questions.remove_question(admin, _question_at(admin.study, number).key)
        messages.success(request, "The question is removed.")
    return redirect("setup", admin.study.slug)


@study_page(Role.ADMIN)
@form_page
def guidance(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    stored = editable(admin)
    form = GuidanceForm(request.POST or None, initial=stored)
    examples = ExampleForms(request.POST or None, initial=None if request.POST else stored["examples"])
    if form.is_valid() and examples.is_valid():
        with shown_in(form):
            given = [each for each in examples.cleaned_data if any(each.values())]
            if lacking := [place for place, each in enumerate(given, 1) if not (each["text"] and each["answer"])]:
                raise Invalid(Problem(f"example {place} needs both a passage and its answer") for place in lacking)
            change_protocol(admin, {**form.cleaned_data, "examples": given})
            messages.success(request, "The guidance is saved.")
            return redirect("setup-guidance" if "more" in request.POST else "setup", admin.study.slug)
    context = {"form": form, "examples": examples}
    return render(request, "setup/guidance.html", context, status=400 if form.is_bound else 200)


@study_page(Role.ADMIN)
@form_page
def rules(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    form = RulesForm(request.POST or None, editable(admin))
    if form.is_valid():
        with shown_in(form):
            change_protocol(admin, form.cleaned_data)
            messages.success(request, "The rules are saved.")
            return redirect("setup", admin.study.slug)
    return render(request, "setup/rules.html", {"form": form}, status=400 if form.errors else 200)


@study_page(Role.ADMIN)
@form_page
def preview_screen(request: HttpRequest, admin: Reviewer, number: int) -> HttpResponse:
    """Locking posts here, which drops the answers and shows another case."""
    follow = admin.study.protocol.suggestions == "after"
    return review_screens.previewing(request, preview(admin, number), follow, max(number, 1))


@study_page(Role.ADMIN)
@require_POST
def state(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        states.change_state(admin, request.POST.get("state", ""))
        messages.success(request, NOW.get(admin.study.state, "Nothing has changed."))
    return redirect("setup", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def copy(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        with refusing():
            wanted = starting.NewCopy(title=request.POST.get("title", ""), cases="cases" in request.POST)
        admin = starting.copy_study(admin, wanted)
        messages.success(request, "This is the copy. It is a draft, and you are its only member.")
    return redirect("setup", admin.study.slug)


@study_page(Role.ADMIN)
@require_POST
def delete(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    with flashing(request):
        states.delete(admin, request.POST.get("confirm", ""))
        messages.success(request, f"“{admin.study.title}” is deleted.")
        return redirect("home")
    return redirect("setup", admin.study.slug)


def _likely_next(study: Study) -> dict[str, str]:
    """Whoever has asked about outputs will mostly ask more about them."""
    of_outputs = any(each.scheme.about == "output" for each in current_questions(study))
    return {"type": "choice", "about": "output"} if of_outputs else {}


def _question_at(study: Study, position: int) -> Question:
    if found := next((each for each in current_questions(study) if each.position == position), None):
        return found
    raise NotFound("There is no such question.")


urlpatterns = [
    path("", include("evaluations.web.uploads")),
    path("", include("evaluations.web.documents")),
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
