"""Join links, and simulated workers who come by them with a browser and nothing else."""

import json
from urllib.parse import urlsplit

from django.test import Client

from evaluations.models import Assignment, Worker
from tests.cast import N
from tests.sending.forms import fill

CONSENT = "We store your **ID** and answers."


def make_link(admin, **terms):
    """Gives the link's path and its id."""
    terms = {"most_people": 5, "consent": CONSENT, "completion_code": "DONE42"} | terms
    reply = admin.api("POST", "{study}/join-links", terms)
    assert reply.status_code == 201, reply.content
    return urlsplit(reply.json()["link"]).path, reply.json()["id"]


class Outsider:
    token = "none"

    def __init__(self, path, platform_id="w1"):
        self.pages, self.platform_id, self.address = Client(), platform_id, f"{path}?PROLIFIC_PID={platform_id}"

    def consent(self, **typed):
        return fill(self.pages, self.address, **typed).send()

    def join(self):
        assert self.consent().status_code == 302
        self.member = Worker.objects.get(reviewer__user=self.pages.session["_auth_user_id"]).reviewer
        self.slug = self.member.study.slug
        return self

    def visit(self):
        return self.pages.get(self.address, follow=True)

    def held(self):
        self.pages.get(f"/s/{self.slug}/review/")
        return Assignment.objects.filter(reviewer=self.member, state="open").first()

    def answer(self, *answers):
        sent = {"submission": json.dumps({"answers": answers or [N], "seconds": 30})}
        reply = self.pages.post(f"/work/{self.held().uid}/lock/", sent)
        assert reply.status_code == 200, reply.content
        return reply
