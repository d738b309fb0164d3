"""One study with its simulated people, and what the site has told them so far."""

from itertools import count

from evaluations.blinding.exposures import is_unblinded
from evaluations.models import Assignment, Case, Reviewer, Study
from tests.cast import Person, import_study
from tests.jobs.running import run_due
from tests.machine.contents import study_contents
from tests.machine.registry import RefusedError
from tests.uploads import support

ROLES = {"ann": "annotator", "bo": "annotator", "cy": "annotator", "lee": "lead", "ada": "admin"}


class World:
    def __init__(self, folder, reviewers, exercises, thorough):
        self.thorough = thorough
        # For new cases, tools and slugs.
        self.numbers = count(100)
        # Replies to people who were still blind, until the invariant has read them: (name, path, reply).
        self.received = []
        # What an invariant keeps from step to step, under its own name.
        self.memory = {}
        self.last_action, self.steps = None, 0
        self.enter(import_study(folder, **study_contents(reviewers, exercises)))

    def enter(self, study):
        """Have everyone join this study, open it, and work there from now on."""
        self.study_id = study.pk
        viewers = {each.name: "viewer" for each in Reviewer.objects.filter(study=study) if each.has_been_viewer}
        for each in Reviewer.objects.filter(study=study, name__in=ROLES).exclude(discarded_at=None):
            Person(study, "ada", "admin").api("POST", "{study}/state", {"state": "open"})
            Person(study, "lee", "lead").api("POST", "{study}/team/restore", {"name": each.name})
        self.people = {name: Person(study, name, role) for name, role in (ROLES | viewers).items()}
        # By assignment: the label of each (question, first word of the output) that the site has acknowledged.
        self.acknowledged = {}
        # By name: the sheet that they have on their screen, which may be out of date.
        self.screens = {}
        self.call("ada", "PUT", "{study}/masking", {})
        # Opening an open study would resume its review.
        if not self.is_open():
            self.call("ada", "POST", "{study}/state", {"state": "open"})

    def sign_in(self, name):
        """Give someone a new session and token."""
        self.people[name] = Person(self.study, name, role=None)

    @property
    def study(self):
        return Study.objects.get(pk=self.study_id)

    def in_turn(self, things, count=1):
        """All of them in the long mode. Otherwise `count`, and the next ones at the next step."""
        start = self.steps * count % max(len(things), 1)
        return (things[start:] + things[:start])[: None if self.thorough else count]

    def is_open(self):
        return self.study.state == Study.State.OPEN

    def takes_changes(self):
        return self.study.state != Study.State.CLOSED

    def members(self, **filters):
        found = Reviewer.objects.filter(study=self.study_id, user__isnull=False, **{"active": True} | filters)
        return list(found.exclude(role="viewer").filter(user__is_worker=False).select_related("study").order_by("pk"))

    def cases(self, **filters):
        return list(Case.objects.filter(study=self.study_id, **filters).order_by("pk"))

    def assignments(self, **filters):
        found = Assignment.objects.filter(study=self.study_id, reviewer__active=True, **filters)
        return list(found.exclude(reviewer__role="viewer").select_related("reviewer").order_by("pk"))

    def call(self, name, method, path, body=None):
        """Send an API request, run the jobs that it queued, and give its JSON. Raises `RefusedError`."""
        return self._accepted(name, path, self.people[name].api(method, path, body))

    def upload(self, name, path, files, **fields):
        return self._accepted(name, path, support.post(self.people[name], path, files, **fields))

    def download(self, name, path):
        reply = self.people[name].api("GET", path)
        self._check(name, path, reply)
        return reply.getvalue()

    def page(self, name, path):
        reply = self.people[name].pages.get(path)
        self._check(name, path, reply)
        return reply.text

    def unblind(self):
        if not is_unblinded(self.people["ada"].member):
            self.call("ada", "POST", "{study}/unblinding", {"reason": "To go on."})

    def _accepted(self, name, path, reply):
        self._check(name, path, reply)
        run_due()
        return reply.json() if reply.content else None

    def _check(self, name, path, reply):
        # An admin's own uploads and settings name what they imported.
        if name != "ada" and not reply.streaming:
            self.received.append((name, path, f"{dict(reply.headers)} {reply.text}"))
        assert reply.status_code < 500, (path, reply.content)
        if reply.status_code >= 400:
            raise RefusedError(f"{reply.status_code} {reply.text[:300]}")
