"""Original pages for those who may see the document, and the documents that an admin may want to replace."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST, require_safe

from evaluations.access.scope import require_role
from evaluations.blinding.page_pictures import assignment_picture, item_picture, page_picture
from evaluations.editing.documents import failures, replace_document
from evaluations.editing.preview import previewed_task
from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.models import Assignment, Case, Item, Reviewer, Role
from evaluations.web.guards import assignment_page, case_page, item_page, study_page
from evaluations.web.refusals import flash_refusal

PNG = "image/png"


@assignment_page
@require_safe
def own_page(request: HttpRequest, assignment: Assignment, number: int) -> HttpResponse:
    return HttpResponse(assignment_picture(assignment, number), PNG)


@item_page
@require_safe
def items_page(request: HttpRequest, lead: Reviewer, item: Item, number: int) -> HttpResponse:
    return HttpResponse(item_picture(item, number), PNG)


@case_page
@require_safe
def cases_page(request: HttpRequest, lead: Reviewer, case: Case, number: int) -> HttpResponse:
    return HttpResponse(page_picture(case.document, number), PNG)


@study_page(Role.ADMIN)
@require_safe
def previewed_page(request: HttpRequest, admin: Reviewer, task: int, number: int) -> HttpResponse:
    return HttpResponse(page_picture(previewed_task(admin, task).document, number), PNG)


@study_page(Role.ADMIN)
@require_safe
def failed(request: HttpRequest, admin: Reviewer) -> HttpResponse:
    return render(request, "setup/failures.html", {"failures": failures(admin), "limits": limits})


@case_page
@require_POST
def replace(request: HttpRequest, admin: Reviewer, case: Case) -> HttpResponse:
    require_role(admin, Role.ADMIN)
    with flash_refusal(request):
        if len(files := request.FILES.getlist("files")) != 1:
            raise Invalid("Choose one file.")
        replace_document(admin, case, files[0])
        messages.success(request, "The document is replaced, and its case will be reviewed afresh.")
    return redirect("setup-failures", admin.study.slug)


urlpatterns = [
    path("work/<uuid:assignment>/pages/<int:number>", own_page, name="work-page"),
    path("items/<uuid:item>/pages/<int:number>", items_page, name="queue-page"),
    path("cases/<uuid:case>/pages/<int:number>", cases_page, name="cases-page"),
    path("cases/<uuid:case>/document", replace, name="cases-replace"),
    path("s/<slug:slug>/setup/preview/<int:task>/pages/<int:number>", previewed_page, name="setup-preview-page"),
    path("s/<slug:slug>/setup/documents", failed, name="setup-failures"),
]
