"""The page on which an admin checks and changes the names that are hidden in outputs."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from evaluations.blinding.preview import preview
from evaluations.editing.masking import change_masking
from evaluations.errors import Invalid
from evaluations.models import Reviewer, Role
from evaluations.schemes.protocol import Masking
from evaluations.schemes.validation import refusing
from evaluations.web.guards import study_page


@study_page(Role.ADMIN)
def masking(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    if request.method != "POST":
        shown = preview(admin)
        return render(request, "masking/page.html", {"preview": shown, "lists": shown})
    lists = {name: _entries(request.POST.get(name, "")) for name in Masking.model_fields}
    try:
        with refusing():
            change_masking(admin, Masking.model_validate(lists))
    except Invalid as refusal:
        messages.error(request, str(refusal))
        return render(request, "masking/page.html", {"preview": preview(admin), "lists": lists}, status=400)
    messages.success(request, "Saved. Screens that reviewers have already opened stay as they were.")
    return redirect("masking", admin.study.slug)


def _entries(typed: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, typed.replace(",", "\n").splitlines()))))


urlpatterns = [path("s/<slug:slug>/masking/", masking, name="masking")]
