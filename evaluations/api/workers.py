"""Many reviewers at once: a pasted list, join links, discards, the forecast and reminders."""

from datetime import datetime
from uuid import UUID

from django.http import HttpResponse
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from evaluations.api.pagination import Page, single_page
from evaluations.api.people import Invited
from evaluations.api.routing import as_admin, as_lead, described, read_body, route
from evaluations.api.schema import FILE
from evaluations.inputs.bodies import MemberName
from evaluations.team import discards, forecast, join_links, list_invitations, reminders, workers


class InvitedPeople(BaseModel):
    invited: list[Invited]
    unchanged: list[str]


class DiscardedReviewer(BaseModel, from_attributes=True):
    name: str
    discard_reason: str
    discarded_at: datetime


@described({201: InvitedPeople}, list_invitations.PastedList)
def invite_list(request: Request, slug: str) -> Response:
    """For admins: invite everyone on a list, or nobody. A problem's `row` is its line. Members stay `unchanged`."""
    done = list_invitations.invite_list(as_admin(request, slug), read_body(request, list_invitations.PastedList))
    return Response(InvitedPeople(invited=[*map(Invited.of, done.invitations)], unchanged=done.unchanged), status=201)


@described({200: Page[join_links.LinkSummary]})
def list_join_links(request: Request, slug: str) -> Response:
    """For admins: the join links, newest first, without their addresses."""
    return Response(single_page(join_links.list_join_links(as_admin(request, slug))))


@described({201: join_links.NewJoinLink}, join_links.LinkTerms)
def make_join_link(request: Request, slug: str) -> Response:
    """For admins: a link for outside workers. It takes a worker's id as `PROLIFIC_PID` or `worker`."""
    admin = as_admin(request, slug)
    return Response(join_links.make_join_link(admin, read_body(request, join_links.LinkTerms)), status=201)


@described({204: None}, join_links.LinkChange)
def change_join_link(request: Request, slug: str, link: UUID) -> Response:
    """For admins: change a link's cap or expiry."""
    join_links.change_join_link(as_admin(request, slug), link, read_body(request, join_links.LinkChange))
    return Response(status=204)


@described({204: None})
def revoke_join_link(request: Request, slug: str, link: UUID) -> Response:
    """For admins: let nobody else join by this link. Those who have joined go on."""
    join_links.revoke_join_link(as_admin(request, slug), link)
    return Response(status=204)


@described({200: Page[workers.WorkerLine]})
def list_workers(request: Request, slug: str) -> Response:
    """For admins: who came by a join link, who finished, and how long they took."""
    return Response(single_page(workers.list_workers(as_admin(request, slug))))


@described({(200, "text/csv"): FILE})
def download_workers(request: Request, slug: str) -> HttpResponse:
    """For admins. It needs no unblinding."""
    return workers.download_workers(as_admin(request, slug))


@described({200: Page[DiscardedReviewer]})
def list_discards(request: Request, slug: str) -> Response:
    """For leads: whose answers are discarded, and why."""
    discarded = discards.discarded_reviewers(as_lead(request, slug).study)
    return Response(single_page(map(DiscardedReviewer.model_validate, discarded)))


@described({204: None}, discards.Discard)
def discard_answers(request: Request, slug: str) -> Response:
    """For leads: leave an annotator's answers out of every result, free their seats and deactivate them."""
    discards.discard_answers(as_lead(request, slug), read_body(request, discards.Discard))
    return Response(status=204)


@described({204: None}, MemberName)
def restore_answers(request: Request, slug: str) -> Response:
    """For leads: count discarded answers again."""
    discards.restore_answers(as_lead(request, slug), read_body(request, MemberName).name)
    return Response(status=204)


@described({200: forecast.Forecast})
def get_team_forecast(request: Request, slug: str) -> Response:
    """For leads: when review will end at the team's recent pace, or why that cannot be said."""
    return Response(forecast.forecast_end(as_lead(request, slug)))


@described({200: reminders.Reminded})
def send_reminder(request: Request, slug: str) -> Response:
    """For leads: remind those who have work left. Nobody is reminded twice within 12 hours."""
    return Response(reminders.send_reminder(as_lead(request, slug)))


urlpatterns = [
    route("studies/<slug:slug>/members/list", "members-list", post=invite_list),
    route("studies/<slug:slug>/join-links", "join-links", get=list_join_links, post=make_join_link),
    route("studies/<slug:slug>/join-links/<uuid:link>", "join-link", patch=change_join_link, delete=revoke_join_link),
    route("studies/<slug:slug>/workers", "workers", get=list_workers),
    route("studies/<slug:slug>/workers.csv", "workers-download", get=download_workers),
    route("studies/<slug:slug>/team/discards", "team-discards", get=list_discards, post=discard_answers),
    route("studies/<slug:slug>/team/restore", "team-restore", post=restore_answers),
    route("studies/<slug:slug>/team/forecast", "team-forecast", get=get_team_forecast),
    route("studies/<slug:slug>/team/remind", "team-remind", post=send_reminder),
]
