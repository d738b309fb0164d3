"""For each route that takes a POST, a send that succeeds. A new route needs its line here."""

import json
from datetime import date, timedelta
from functools import cached_property
from urllib.parse import urlsplit

from django.core import mail
from django.test import Client, override_settings
from django.urls import reverse

from evaluations.access import links
from evaluations.models import Case, Document, Item, Job, LookAlikes, Mapping, Reviewer, User
from evaluations.studies import offers
from tests.blinding.walk import PARAMETER, routes
from tests.cast import QUALITY, D, N, Person, Team, prediction, write_study
from tests.decisions.support import PRIVACY, comparison
from tests.jobs.running import run_due
from tests.safety.furnished import answers, furnish
from tests.sending.forms import Filled, fill
from tests.team.crowd import make_link
from tests.trials import support as trials
from tests.uploads.support import send, zipped

DISCARD = {"name": "ann", "reason": "Failed the checks."}
LINK_TERMS = {"most_people": 2, "consent": "Agreed."}
PASSWORD = "four pale herons"
CASES = {"cases.csv": b"case,text\nnew,A new text.\n"}
WEBHOOK = {"url": "https://ci.example.org/hook"}
NEXT_YEAR = (date.today() + timedelta(days=365)).isoformat()


def plain(name, long=False):
    return name


class Stage:
    """A furnished study, and steps that take it to where a form is offered. Each step gives the stage back."""

    def __init__(self, make_study, admin, ann, folder):
        self.make_study, self.admin, self.ann, self.folder = make_study, admin, ann, folder
        self.person, self.parts = admin, {}

    @classmethod
    def furnish(cls, make_study, settings):
        settings.EMAIL_HOST, settings.DEFAULT_FROM_EMAIL = "127.0.0.1", "review@example.org"
        settings.WEBHOOK_HOSTS = ["ci.example.org"]
        admin, ann = furnish(make_study, "study", plain, "ada")
        User.objects.filter(pk=admin.user.pk).update(runs_site=True)
        return admin, ann

    def do(self, method, path, body=None):
        reply = self.person.api(method, path.format(study="{study}", **self.parts), body)
        assert reply.status_code < 300, (path, reply.content)
        run_due()
        return reply.json() if reply.content else None

    def then(self, method, path, body=None):
        self.do(method, path, body)
        return self

    def at(self, person=None, **parts):
        self.person, self.parts = person or self.person, self.parts | parts
        return self

    @cached_property
    def study(self):
        return self.admin.member.study

    def team(self, **contents):
        return Team(self.make_study(slug="other", **contents))

    def stranger(self):
        person = Person(self.study, "ann", None)
        person.pages = Client()
        return self.at(person)

    def case(self, key="case0"):
        return self.at(case=Case.objects.get(study__slug=self.person.slug, key=key).uid)

    def excluded(self):
        return self.at(case=Case.objects.exclude(exclusion="").get().uid)

    def unreadable(self):
        Document.objects.filter(pk=Case.objects.get(key="case0").document_id).update(failure="It is damaged.")
        return self.case()

    def imported(self):
        return self.at(self.team().ada, number=1)

    def exercise(self):
        rows = [{"case": f"c{n}", "text": f"Text {n}"} for n in range(2)]
        right = {"question": "audited", "reviewer": "source", "label": "not_located", "origin": "human"}
        labels = [{"case": "c0", "stage": "reference", **right}]
        return self.at(self.team(cases=rows, labels=labels, reference="imported").lee).results().case("c0")

    def marked(self):
        return self.exercise().then("PUT", "cases/{case}/exercise", {"kind": "practice"})

    def failed(self):
        ann = Person(self.marked().person.member.study, "ann")
        ann.answer({**D, "spans": [[0, 4]]})
        Reviewer.objects.filter(pk=ann.member.pk).update(practice="failed")
        return self

    def results(self):
        return self.then("GET", "{study}/pending")

    def assigned(self):
        self.at(self.team(cases=2).lee).results().case("c0")
        return self.then("POST", "{study}/team/assign", {"name": "lee", "cases": [str(self.parts["case"])]})

    def holding(self):
        ann = self.team(cases=2, predictions=[prediction("c0", "documented"), prediction("c1", "documented")]).ann
        return self.at(ann, assignment=ann.next()["id"])

    def locked(self):
        return self.holding().then("POST", "assignments/{assignment}/lock", {"answers": [N]})

    def skipped(self):
        return self.holding().then("POST", "assignments/{assignment}/skip", {})

    def guessing(self):
        outputs = [{"case": "c0", "tool": tool, "text": f"Reply {n}"} for n, tool in enumerate(("one", "two"))]
        ann = self.team(questions=[QUALITY], outputs=outputs, guess_tools=True).ann
        sheet = ann.next()
        assert ann.send("lock", sheet, *answers(sheet, plain, 0)).status_code == 200
        return self.at(ann, assignment=sheet["id"])

    def dispute(self):
        team = self.team(predictions=[prediction("c0", "documented")])
        team.ann.answer(D), team.bo.answer(N)
        return self.at(team.lee, item=Item.objects.get(study=team.study).uid)

    def opened_dispute(self):
        return self.dispute().then("GET", "items/{item}")

    def ruled(self):
        return self.opened_dispute().then("POST", "items/{item}/rulings", {"label": "not_located", "reason": "None."})

    def asked(self):
        message = self.holding().do("POST", "assignments/{assignment}/ask", {"text": "Does a plan count?"})
        return self.at(Person(self.person.member.study, "lee", "lead"), message=message["id"]).results()

    def opened_message(self):
        return self.asked().then("GET", "messages/{message}")

    def overruled(self):
        self.opened_dispute().do("POST", "items/{item}/rulings", {"label": "documented", "reason": "It says so."})
        return self.at(Person(self.person.member.study, "bo"))

    def shown_ruling(self):
        return self.overruled().then("POST", "{study}/feedback")

    def objected(self):
        return self.shown_ruling().then("POST", "{study}/feedback/{item}/objection", {"text": "Only a plan."})

    def blind(self):
        return self.at(self.team().ada)

    def group(self):
        self.do("POST", "{study}/trials/1/end")
        return self.at(group=LookAlikes.objects.filter(kind="duplicate").first().uid)

    def dismissed(self):
        return self.group().then("PUT", "{study}/audit/groups/{group}/dismissal", {"reason": "Not the same."})

    def sealed(self):
        return self.then("POST", "{study}/seal", {"split": "split1"})

    def baseline(self):
        rows = [{"case": f"c{n}", "text": f"{'Audit done' if n % 2 else 'No word'} {n}"} for n in range(24)]
        said = {"question": "q", "reviewer": "source", "stage": "reference", "origin": "human"}
        labels = [{"case": f"c{n}", "label": "ny"[n % 2], **said} for n in range(24)]
        question = {"key": "q", "prompt": "Done?", "type": "choice", "labels": ["y", "n"]}
        team = self.team(cases=rows, labels=labels, questions=[question], reference="imported")
        return self.at(team.ada).then("POST", "{study}/unblinding")

    def fitted(self):
        self.baseline().do("POST", "{study}/baselines", {})
        return self.at(model=self.do("GET", "{study}/baselines")["results"][0]["model"])

    def mapping(self):
        return self.at(mapping=Mapping.objects.get().uid, number=1)

    def read_mapping(self):
        for number in range(1, len(Mapping.objects.get().examples) + 1):
            self.mapping().do("GET", f"{{study}}/mappings/{{mapping}}/examples/{number}")
            self.do("PUT", f"{{study}}/mappings/{{mapping}}/examples/{number}", {"holds": True})
        return self

    def scored(self):
        rows = [{"case": f"c{n}", "prompt": f"Ask {n}", "reference": "yes"} for n in range(24)]
        outputs = [{"case": f"c{n}", "tool": "one", "text": ("yes", "no")[n % 2]} for n in range(24)]
        question = {"key": "ok", "prompt": "Right?", "type": "choice", "about": "output", "labels": ["yes", "no"]}
        scorers = [{"name": "scorer", "kind": "contains", "question": "ok"}]
        team = self.team(cases=rows, outputs=outputs, questions=[question | {"pass": ["yes"]}], scorers=scorers)
        self.at(team.ada, item=Item.objects.filter(study=team.study).first().uid).do("POST", "{study}/unblinding")
        return self.then("POST", "{study}/scorers/run", {"name": "scorer"})

    def sampled(self):
        return self.scored().then("POST", "{study}/sample", {"budget": 20, "seed": 1})

    def unsampled_key(self):
        return Case.objects.filter(study__slug="other", tasks=None).first().key

    def probed(self):
        return self.scored().then("POST", "{study}/transcripts/{item}/probes", {"kind": "decoy", "text": "Oh yes."})

    def ready_for_trial(self):
        team = trials.ready(self.team)
        trials.join(team, "ann", "bo", "cy")
        return self.at(team.lee, number=1).results()

    def trying(self):
        return self.ready_for_trial().then("POST", "{study}/trials", {"reviewers": ["ann", "bo"], "seed": 1})

    def searching(self):
        ann = Person(self.trying().person.member.study, "ann")
        return self.at(ann, assignment=ann.next()["id"])

    def flagged(self):
        tags = {(0, "one"): [{"tag": "privacy", "severity": "critical"}]}
        team = self.team(**comparison({"one": [5, 5], "two": [2, 2]}, tags=tags, decision=PRIVACY))
        self.at(team.ada).do("POST", "{study}/unblinding")
        return self.at(flag=self.do("GET", "{study}/decision/tags")["results"][0]["id"])

    def reported(self):
        self.flagged().do("GET", "{study}/report")
        return self.at(report=self.do("GET", "{study}/report")["number"])

    def excluded_late(self):
        self.reported().case("c0").do("PUT", "cases/{case}/exclusion", {"reason": "A duplicate."})
        self.at(Person(self.person.member.study, "lee", "lead")).results()
        return self.at(act=self.do("GET", "{study}/decision/late-acts")["results"][0]["id"])

    def uploaded(self):
        return self.at(upload=send(self.admin, CASES)["id"])

    def study_zip(self):
        folder = write_study(self.folder, slug="zipped")
        return {"study.zip": zipped({path.name: path.read_bytes() for path in folder.iterdir()})}

    def study_uploaded(self):
        sent = fill(self.person.pages, "/new/", "new-send", files=self.study_zip()).send()
        return self.at(upload=sent["Location"].rpartition("/")[2])

    def offered(self):
        self.outsider = self.team().cy
        link = offers.make_offer(self.outsider.user, "annotator", self.admin.member)
        return self.at(secret=link.rpartition("/")[2])

    def confirming(self):
        self.do("POST", "email", {"email": "ada@example.org"})
        return self.at(secret=urlsplit(next(w for w in mail.outbox[-1].body.split() if "://" in w)).path.split("/")[-1])

    def with_password(self):
        self.person = Person(self.study, "pat")
        self.person.user.set_password(PASSWORD)
        self.person.user.save()
        self.person.pages.force_login(self.person.user)
        return self

    def without_password(self):
        self.with_password().person.user.set_unusable_password()
        self.person.user.save()
        self.person.pages.force_login(self.person.user)
        return self

    def linked(self):
        self.with_password().person.user.socialaccount_set.create(provider="sso", uid="1")
        return self

    def join_link(self):
        path, uid = make_link(self.at(self.team().ada).person)
        return self.at(secret=path.rpartition("/")[2], link=uid)

    def behind(self):
        team = self.team()
        team.ann.next()
        return self.at(team.lee)

    def discarded(self):
        return self.then("POST", "{study}/team/discards", DISCARD)

    def queued(self):
        assert self.person.api("POST", "{study}/export").status_code == 202
        return self.at(job=Job.objects.latest("pk").uid)

    def address(self, route):
        """Of a route, with the parts that the steps have left."""
        known = {"slug": self.person.slug, "number": 1} | self.parts
        pattern = dict(routes()).get(route) or reverse(route)
        return PARAMETER.sub(lambda match: str(known[match[1]]), pattern)

    def hooked(self):
        """With a webhook whose one delivery has failed. Its host is no longer allowed, so nothing is ever sent."""
        with override_settings(WEBHOOK_HOSTS=["former.example.org"]):
            self.at(webhook=self.do("POST", "{study}/webhooks", {"url": "https://former.example.org/"})["id"])
        return self.at(delivery=self.do("POST", "{study}/webhooks/{webhook}/deliveries")["id"])

    def form(self, page, route=None, query="", **typed):
        """The form for `route` on that page. With no route, it is the page's own."""
        return fill(self.person.pages, self.address(page) + query, route or page, **typed)

    def script(self, route, **fields):
        """What a page's script posts, which has no form."""
        sent = Filled(self.person.pages, self.address(route), fields)
        sent.fields["csrfmiddlewaretoken"] = self.form("account").fields["csrfmiddlewaretoken"]
        return sent


def submission(*given):
    return json.dumps({"answers": given})


SIGNATURE = {"tool": "", "owner": "ada", "scope": "None.", "review_on": NEXT_YEAR}
MAPPING = {"source": "found", "target": "level", "pairs": {"documented": "yes"}, "rationale": "The same."}
PASSAGE = {"kind": "retrieved", "start": 28, "end": 53}

# A page's route, with what opens and fills in its form.
PAGES = {
    "join": lambda s: s.at(secret=links.issue(s.ann.user).rpartition("/")[2]).stranger().form("join"),
    "accept": lambda s: s.offered().at(s.outsider).form("accept"),
    "account": lambda s: s.form("account", label="A script"),
    "notifications-mail": lambda s: s.form("notifications", "notifications-mail", events="import.done"),
    "notifications-add": lambda s: s.form("notifications", "notifications-add", **WEBHOOK),
    "notifications-test": lambda s: s.hooked().form("notifications", "notifications-test"),
    "notifications-again": lambda s: s.hooked().form("notifications", "notifications-again"),
    "notifications-remove": lambda s: s.hooked().form("notifications", "notifications-remove"),
    "account-revoke": lambda s: s.form("account", "account-revoke"),
    "account-reset": lambda s: s.stranger().form("account-reset", who="ann"),
    "account-email": lambda s: s.form("account", "account-email", email="ada@example.org"),
    "account-confirm": lambda s: s.confirming().form("account-confirm"),
    "account-unlink": lambda s: s.linked().script("account-unlink"),
    "account_login": lambda s: s.with_password().stranger().form("account_login", login="pat", password=PASSWORD),
    "account_logout": lambda s: s.with_password().form("account", "account_logout"),
    "account_change_password": lambda s: s.with_password().form(
        "account_change_password", oldpassword=PASSWORD, password1=PASSWORD * 2, password2=PASSWORD * 2
    ),
    "account_set_password": lambda s: s.without_password().form(
        "account_set_password", password1=PASSWORD, password2=PASSWORD
    ),
    "work-draft": lambda s: s.holding().script("work-draft", submission=json.dumps({"answers": [N], "number": 1})),
    "work-lock": lambda s: s.holding().script("work-lock", submission=submission(N)),
    "work-skip": lambda s: s.holding().script("work-skip", reason="Too long."),
    "work-revise": lambda s: s.locked().script("work-revise", submission=submission(D)),
    "work-amend": lambda s: s.locked().script("work-amend", submission=submission(D)),
    "work-take-back": lambda s: s.skipped().form("work", "work-take-back"),
    "work-guess": lambda s: s.guessing().form("review", "work-guess", **{"tool-A": "one", "tool-B": "two"}),
    "work-search": lambda s: s.searching().script("work-search", lookup='{"query": "audit"}'),
    "work-opened": lambda s: s.searching().script("work-opened", lookup=json.dumps(PASSAGE)),
    "masking": lambda s: s.form("masking", names="Larkspur"),
    "people-invite": lambda s: s.form("people", "people-invite", name="Zoe"),
    "people-link": lambda s: s.form("people", "people-link", name="tried0"),
    "people-change": lambda s: s.form("people", "people-change", name="ann", role="lead"),
    "people-list": lambda s: s.form("people-list", people="Zoe\nYan"),
    "people-workers": lambda s: s.form("people-workers", **LINK_TERMS),
    "people-join-link": lambda s: s.join_link().form("people-workers", "people-join-link", most_people=9),
    "people-join-link-revoke": lambda s: s.join_link().form("people-workers", "people-join-link-revoke"),
    "people-discard": lambda s: s.form("people-discard", **DISCARD),
    "people-restore": lambda s: s.discarded().form("people-discard", "people-restore"),
    "people-remind": lambda s: s.behind().form("people-progress", "people-remind"),
    "take-part": lambda s: s.join_link().stranger().form("take-part", query="?worker=w1"),
    "people-withdraw": lambda s: s.offered().form("people", "people-withdraw"),
    "people-rules": lambda s: s.form("people-progress", "people-rules", quota=5),
    "people-quota": lambda s: s.form("people-progress", "people-quota", name="ann", quota=5),
    "people-assign": lambda s: s.exercise().form("cases-case", "people-assign"),
    "people-take-back": lambda s: s.assigned().form("people-progress", "people-take-back"),
    "people-free-seat": lambda s: s.form("people-progress", "people-free-seat"),
    "people-practice": lambda s: s.failed().form("people-progress", "people-practice"),
    "people-unmark": lambda s: s.marked().form("people-exercises", "people-unmark"),
    "cases-mark": lambda s: s.exercise().form("cases-case", "cases-mark"),
    "cases-act": lambda s: s.case().form("cases", "cases-act", action="exclude", reason="Odd.", cases=s.parts["case"]),
    "feedback-open": lambda s: s.overruled().form("feedback", "feedback-open"),
    "feedback-object": lambda s: s.shown_ruling().form("feedback", "feedback-object", text="Only a plan."),
    "feedback-comment": lambda s: s.objected().form("feedback", "feedback-comment", text="See the end."),
    "cases-exclude": lambda s: s.case().form("cases-case", "cases-exclude", reason="A duplicate."),
    "cases-restore": lambda s: s.excluded().form("cases-case", "cases-restore"),
    "cases-replace": lambda s: s.unreadable().form("setup-failures", "cases-replace", files={"a.txt": b"Better."}),
    "setup-import-undo": lambda s: s.imported().form("setup-import-undo"),
    "home-example": lambda s: s.form("home", "home-example", name="comparison"),
    "new": lambda s: s.form("new", title="Another"),
    "new-start": lambda s: s.form("home", "new-start", files=CASES),
    "new-send": lambda s: s.form("new", "new-send", files=s.study_zip()),
    "new-upload": lambda s: s.study_uploaded().form("new-upload"),
    "setup-send": lambda s: s.form("setup", "setup-send", files=CASES),
    "setup-upload-files": lambda s: s.uploaded().form("setup-upload", "setup-upload-files", files=CASES),
    "setup-upload": lambda s: s.uploaded().form("setup-upload", action="import"),
    "setup-question-new": lambda s: s.form("setup-question-new", prompt="More?", type="text"),
    "setup-question": lambda s: s.form("setup-question", prompt="Other words", change="meaning"),
    "setup-question-remove": lambda s: s.blind().form("setup-question", "setup-question-remove"),
    "setup-guidance": lambda s: s.form("setup-guidance", guidance="Read it all."),
    "setup-rules": lambda s: s.form("setup-rules", title="Renamed"),
    "setup-preview": lambda s: s.script("setup-preview"),
    "setup-state": lambda s: s.form("setup", "setup-state"),
    "setup-copy": lambda s: s.form("setup", "setup-copy"),
    "setup-delete": lambda s: s.form("setup", "setup-delete", confirm="study"),
    "queue-item": lambda s: s.opened_dispute().form("queue-item", label="not_located", reason="Read it again."),
    "queue-example": lambda s: s.ruled().script("queue-example"),
    "work-ask": lambda s: s.holding().script("work-ask", question='{"text": "Does a plan count?"}'),
    "inbox-read": lambda s: s.asked().form("inbox-message", "inbox-read"),
    "inbox-answer-first": lambda s: s.asked().form("inbox-message", "inbox-answer-first"),
    "inbox-message": lambda s: s.opened_message().form("inbox-message", text="It does not."),
    "inbox-done": lambda s: s.opened_message().form("inbox-message", "inbox-done"),
    "queue-open": lambda s: s.dispute().form("queue-item", "queue-open"),
    "queue-answer-first": lambda s: s.dispute().form("queue-item", "queue-answer-first"),
    "queue-suggestions": lambda s: s.opened_dispute().script("queue-suggestions"),
    "results-open": lambda s: s.blind().form("queue", "results-open"),
    "unblind": lambda s: s.blind().form("unblind"),
    "references-freeze": lambda s: s.then("POST", "{study}/questions", QUALITY).form("references", "references-freeze"),
    "references-export": lambda s: s.form("references", "references-export"),
    "audit-run": lambda s: s.blind().results().form("audit", "audit-run"),
    "audit-merge-duplicates": lambda s: s.group().form("audit", "audit-merge-duplicates"),
    "audit-merge": lambda s: s.group().form("audit-group", "audit-merge"),
    "audit-dismiss": lambda s: s.group().form("audit-group", "audit-dismiss", reason="Not the same."),
    "audit-restore": lambda s: s.dismissed().form("audit-group", "audit-restore"),
    "audit-splits-save": lambda s: s.form("audit-splits", "audit-splits-save", "?seed=1"),
    "audit-baseline-fit": lambda s: s.baseline().form("audit-baseline", "audit-baseline-fit"),
    "audit-baseline-suggest": lambda s: s.fitted().form("audit-baseline", "audit-baseline-suggest"),
    "audit-seal-set": lambda s: s.form("audit-seal", "audit-seal-set"),
    "audit-seal-open": lambda s: s.sealed().form("audit-seal", "audit-seal-open", reason="The release."),
    "audit-seal-lift": lambda s: s.sealed().form("audit-seal", "audit-seal-lift", reason="It is spent."),
    "audit-mapping-new": lambda s: s.form(
        "audit-mapping-new", None, "?source=found&target=level", rationale="The same.", **{"to documented": "yes"}
    ),
    "audit-mapping-example": lambda s: s.mapping().form("audit-mapping-example", holds="yes"),
    "audit-mapping-approve": lambda s: s.read_mapping().form("audit-mapping", "audit-mapping-approve"),
    "audit-mapping-discard": lambda s: s.mapping().form("audit-mapping", "audit-mapping-discard"),
    "trial-plan": lambda s: s.ready_for_trial().form("trial-plan"),
    "trial-reassign": lambda s: s.trying().form("trial-item", "trial-reassign", dropout="ann", to="cy"),
    "trial-end": lambda s: s.trying().form("trial-item", "trial-end"),
    "scorers-define": lambda s: s.scored().at(kind="exact").form("scorers-define", name="Second"),
    "scorers-act": lambda s: s.scored().form("scorers", "scorers-act", discard="scorer", run=None),
    "scorers-draw": lambda s: s.scored().form("scorers", "scorers-draw", budget=20),
    "scorers-pick": lambda s: s.sampled().form("scorers", "scorers-pick", cases=s.unsampled_key()),
    "scorers-drop": lambda s: s.sampled().form("scorers", "scorers-drop"),
    "scorers-probe": lambda s: s.scored().form("scorers-output", "scorers-probe", text="Indeed."),
    "scorers-unprobe": lambda s: s.probed().form("scorers-output", "scorers-unprobe"),
    "decision-flag": lambda s: s.flagged().form("decision-flag", word="confirm"),
    "decision-rules": lambda s: s.flagged().form("decision-rules", threshold="4"),
    "decision-costs": lambda s: s.flagged().form("decision-costs", hourly_rate="40"),
    "decision-redo": lambda s: s.excluded_late().form("decision", "decision-redo"),
    "decision-sign": lambda s: s.reported().form("decision", "decision-sign", **SIGNATURE),
}

# An API route, with what gives the stage and the body. `files` go as a multipart form.
API = {
    "next": lambda s: (s.at(s.team().ann), None),
    "lock": lambda s: (s.holding(), {"answers": [N], "next": True}),
    "skip": lambda s: (s.holding(), {}),
    "take-back": lambda s: (s.skipped(), None),
    "revise": lambda s: (s.locked(), {"answers": [D]}),
    "amend": lambda s: (s.locked(), {"answers": [D]}),
    "guesses": lambda s: (s.guessing(), {"guesses": [{"slot": "A", "tool": "one"}, {"slot": "B", "tool": "two"}]}),
    "search": lambda s: (s.searching(), {"query": "audit"}),
    "opened": lambda s: (s.searching(), PASSAGE),
    "case-document": lambda s: (s.unreadable(), {"files": {"a.txt": b"Better."}}),
    "import-undo": lambda s: (s.imported(), None),
    "email": lambda s: (s, {"email": "ada@example.org"}),
    "webhooks": lambda s: (s, WEBHOOK),
    "webhook-deliveries": lambda s: (s.hooked(), None),
    "webhook-again": lambda s: (s.hooked(), None),
    "tokens": lambda s: (s, {}),
    "example-start": lambda s: (s.at(name="comparison"), None),
    "ask": lambda s: (s.holding(), {"text": "Does a plan count?", "park": True}),
    "message-answer-first": lambda s: (s.asked(), None),
    "message-reply": lambda s: (s.asked(), {"text": "It does not.", "to": "everyone"}),
    "message-done": lambda s: (s.asked(), None),
    "item-example": lambda s: (s.ruled(), None),
    "answer-first": lambda s: (s.dispute(), None),
    "rulings": lambda s: (s.opened_dispute(), {"label": "not_located", "reason": "Read it again."}),
    "ruling-feedback": lambda s: (s.overruled(), None),
    "objection": lambda s: (s.shown_ruling(), {"text": "Only a plan."}),
    "objection-comments": lambda s: (s.objected(), {"text": "See the end."}),
    "item-replies": lambda s: (s.opened_dispute(), {"text": "Ask me."}),
    "item-suggestions": lambda s: (s.opened_dispute(), None),
    "studies": lambda s: (s, {"title": "Another"}),
    "copies": lambda s: (s, {"title": "A copy"}),
    "questions": lambda s: (s, QUALITY),
    "state": lambda s: (s, {"state": "paused"}),
    "uploads": lambda s: (s, {"files": CASES}),
    "upload-files": lambda s: (s.uploaded(), {"files": CASES}),
    "upload-import": lambda s: (s.uploaded(), {}),
    "study-uploads": lambda s: (s, {"files": s.study_zip()}),
    "members": lambda s: (s, {"name": "Zoe"}),
    "members-list": lambda s: (s, {"people": "Zoe\nYan"}),
    "join-links": lambda s: (s, LINK_TERMS),
    "team-discards": lambda s: (s, DISCARD),
    "team-restore": lambda s: (s.discarded(), {"name": "ann"}),
    "team-remind": lambda s: (s.behind(), None),
    "members-link": lambda s: (s, {"name": "tried0"}),
    "members-withdraw": lambda s: (s.offered(), {"name": "cy"}),
    "results-actions": lambda s: (s.case(), {"action": "exclude", "reason": "Odd.", "cases": [str(s.parts["case"])]}),
    "team-assign": lambda s: (s.exercise(), {"name": "lee", "cases": [str(s.parts["case"])]}),
    "team-take-back": lambda s: (s.assigned(), {"name": "lee"}),
    "team-free-seat": lambda s: (s, {"name": "ann"}),
    "team-practice": lambda s: (s.failed(), {"name": "ann", "decision": "practise"}),
    "unblinding": lambda s: (s.blind(), None),
    "references": lambda s: (s, None),
    "export": lambda s: (s, None),
    "job-cancel": lambda s: (s.queued(), None),
    "audit": lambda s: (s.blind(), None),
    "audit-merge-duplicates": lambda s: (s.group(), None),
    "audit-merge": lambda s: (s.group(), None),
    "baselines": lambda s: (s.baseline(), {}),
    "baselines-suggest": lambda s: (s.fitted(), {"model": s.parts["model"]}),
    "seal": lambda s: (s, {"split": "split1"}),
    "seal-open": lambda s: (s.sealed(), {"reason": "The release."}),
    "seal-lift": lambda s: (s.sealed(), {"reason": "It is spent."}),
    "mappings": lambda s: (s, MAPPING),
    "mapping-approve": lambda s: (s.read_mapping(), None),
    "trials": lambda s: (s.ready_for_trial(), {"reviewers": ["ann", "bo"]}),
    "trial-forecast": lambda s: (s.ready_for_trial(), {"reviewers": ["ann", "bo"]}),
    "trial-reassign": lambda s: (s.trying(), {"dropout": "ann", "to": "cy"}),
    "trial-end": lambda s: (s.trying(), None),
    "scorers": lambda s: (s.scored(), {"name": "Second", "kind": "exact", "question": "ok"}),
    "scorers-run": lambda s: (s.probed(), {"name": "scorer"}),
    "scorers-remove": lambda s: (s.scored(), {"name": "scorer"}),
    "sample": lambda s: (s.scored(), {"budget": 20}),
    "sample-picks": lambda s: (s.sampled(), {"cases": [s.unsampled_key()]}),
    "probes": lambda s: (s.scored(), {"kind": "decoy", "text": "Oh yes."}),
    "decision-flag": lambda s: (s.flagged(), {"confirmed": True}),
    "decision-redo": lambda s: (s.excluded_late(), None),
    "decisions": lambda s: (s.reported(), SIGNATURE | {"report": s.parts["report"]}),
}
