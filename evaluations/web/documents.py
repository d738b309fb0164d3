"""The documents that an admin may want to replace."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.access.scope import require_role
from evaluations.editing.documents import failures, read_again, replace_document
from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.inputs.bodies import Rereading
from evaluations.inputs.forms import read_form
from evaluations.models import Case, Reviewer, Role
from evaluations.web.guards import case_page, study_page
from evaluations.web.refusals import flash_refusal


@study_page(Role.ADMIN)
@require_safe
def failed(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    return render(request, "setup/failures.html", {"failures": failures(admin), "limits": limits})


@case_page
@require_POST
def replace(request: HttpRequest, admin: Reviewer, case: Case) -> HttpResponse:
    require_role(admin, Role.ADMIN)
    with flash_refusal(request):
        files, is_again = request.FILES.getlist("files"), read_form(request, Rereading).read_again
        if len(files) != 1 and not is_again:
            raise Invalid("Choose one file.")
        if read_again(admin, case) if is_again else replace_document(admin, case, files[0]):
            messages.success(request, "The file is being read. Its case will then be reviewed afresh.")
        else:
            messages.success(request, "The document is replaced, and its case will be reviewed afresh.")
    return redirect("setup-failures", admin.study.slug)


urlpatterns = [
    path("cases/<uuid:case>/document", replace, name="cases-replace"),
    path("s/<slug:slug>/setup/documents", failed, name="setup-failures"),
]
