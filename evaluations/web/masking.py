"""The page on which an admin checks and changes the names that are hidden in outputs."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from evaluations.blinding.preview import preview
from evaluations.editing.masking import change_masking
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Masking
from evaluations.schemes.validation import refusing
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import flashing


@study_page(Role.ADMIN)
@form_page
def masking(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    stored = admin.study.protocol.masking
    typed = {name: request.POST.get(name, "\n".join(entries)) for name, entries in stored}
    if request.method == "POST":
        with flashing(request), refusing():
            return _save(request, admin, typed)
    context = {"preview": preview(admin), "typed": typed}
    return render(request, "masking/page.html", context, status=400 if request.method == "POST" else 200)


def _save(request: HttpRequest, admin: Reviewer, typed: dict[str, str]) -> HttpResponse:
    """A likely miss's two buttons each add it to one of the lists."""
    lists = {name: _entries(f"{text}\n{request.POST.get(f'add_to_{name}', '')}") for name, text in typed.items()}
    was, seen = admin.study.state, request.POST.get("accept", "")
    accept = "accept" in request.POST
    change_masking(admin, Masking.model_validate(lists), accept=accept, imports_seen=_number(seen))
    if admin.study.state != was:
        messages.success(request, "The masking is accepted, and the study is open.")
        return redirect("overview", admin.study.slug)
    saved = "Accepted" if accept else "Saved"
    messages.success(request, f"{saved}. Screens that reviewers have already opened stay as they were.")
    return redirect("masking", admin.study.slug)


def _number(typed: str) -> int | None:
    return int(typed[:9]) if typed.isdecimal() else None


def _entries(typed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, typed.replace(",", "\n").splitlines()))))


urlpatterns = [path("s/<slug:slug>/masking/", masking, name="masking")]
