"""The study on which the scenes play, and the steps that prepare it for each."""

from functools import cached_property
from urllib.parse import urlsplit

from django.core import mail
from django.test import Client, override_settings
from django.urls import reverse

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
PASSWORD = "four pale herons"
CASES = {"cases.csv": b"case,text\nnew,A new text.\n"}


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
