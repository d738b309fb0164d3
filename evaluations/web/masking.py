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
            change_masking(admin, Masking.model_validate({name: _entries(text) for name, text in typed.items()}))
            messages.success(request, "Saved. Screens that reviewers have already opened stay as they were.")
            return redirect("masking", admin.study.slug)
    context = {"preview": preview(admin), "typed": typed}
    return render(request, "masking/page.html", context, status=400 if request.method == "POST" else 200)


def _entries(typed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, typed.replace(",", "\n").splitlines()))))


urlpatterns = [path("s/<slug:slug>/masking/", masking, name="masking")]
