"""The page on which an admin sees what undoing an import would do, and confirms it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from evaluations.editing.import_undo import plan_undo, undo_import
from evaluations.models import Reviewer, Role
from evaluations.web.forms import form_page
from evaluations.web.guards import study_page
from evaluations.web.refusals import flash_refusal


@study_page(Role.ADMIN)
@form_page
def undo(request: HttpRequest, admin: Reviewer, number: int) -> HttpResponse:
    study = admin.study
    if request.method != "POST":
        return render(request, "setup/undo.html", {"study": study, "plan": plan_undo(study, admin, number)})
    with flash_refusal(request):
        done = undo_import(study, admin, number)
        messages.success(request, f"Import {number} is undone: {done.rows}. The same rows can be imported again.")
    return redirect("setup", study.slug)


urlpatterns = [path("s/<slug:slug>/setup/imports/<int:number>/undo", undo, name="setup-import-undo")]
