"""The page on which an admin checks and changes the names that are hidden in outputs."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from pydantic import BaseModel

from evaluations.blinding.preview import preview
from evaluations.editing.masking import change_masking
from evaluations.inputs.forms import read_form, split_lines, typed_fields
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Masking
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import flash_refusal


class MaskingForm(BaseModel):
    names: str
    ordinary: str
    # A likely miss's two buttons each add it to one of the lists.
    add_to_names: str
    add_to_ordinary: str
    # The button's value counts the imports that its page showed.
    accept: str = ""


@study_page(Role.ADMIN)
@form_page
def masking(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    sent, stored = typed_fields(request), admin.study.protocol.masking
    kept = {name: "\n".join(entries) for name, entries in stored if name not in sent}
    if request.method == "POST":
        with flash_refusal(request):
            return _save(request, admin, read_form(request, MaskingForm, kept))
    context = {"preview": preview(admin), "typed": sent.dict() | kept}
    return render(request, "masking/page.html", context, status=400 if request.method == "POST" else 200)


def _save(request: HttpRequest, admin: Reviewer, form: MaskingForm) -> HttpResponse:
    lists = {
        "names": _entries(form.names, form.add_to_names),
        "ordinary": _entries(form.ordinary, form.add_to_ordinary),
    }
    was, accept = admin.study.state, "accept" in form.model_fields_set
    change_masking(admin, read_form(request, Masking, lists), accept=accept, imports_seen=_number(form.accept))
    if admin.study.state != was:
        messages.success(request, "The masking is accepted, and the study is open.")
        return redirect("overview", admin.study.slug)
    saved = "Accepted" if accept else "Saved"
    messages.success(request, f"{saved}. Screens that reviewers have already opened stay as they were.")
    return redirect("masking", admin.study.slug)


def _number(typed: str) -> int | None:
    return int(typed[:9]) if typed.isdecimal() else None


def _entries(*typed: str) -> list[str]:
    return list(dict.fromkeys(split_lines(text.replace(",", "\n") for text in typed)))


urlpatterns = [path("s/<slug:slug>/masking/", masking, name="masking")]
