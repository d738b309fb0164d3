"""An invented site that has rows in every table. Its reviewers are simulated and its labels model-labelled."""

from functools import partial
from inspect import signature
from itertools import count
from pathlib import Path
from random import Random
from unittest.mock import patch

from allauth.socialaccount.models import SocialAccount
from django.test import override_settings
from django.utils import timezone
from PIL import Image

from evaluations.access import links
from evaluations.blinding import exposures
from evaluations.editing.import_undo import undo_import
from evaluations.editing.item_updates import recompute_statuses
from evaluations.exports.study_folder import export_folder
from evaluations.importers.examples import start_example
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.jobs.keys import JOBS, function_of, key_of
from evaluations.models import Case, Item, Job, LookAlikes, PendingChange, Study, User
from evaluations.notifying import subscriptions
from evaluations.reports.snapshots import take_snapshot
from evaluations.scratch import scratch_folder
from evaluations.studies.invitations import invite
from tests.cast import EVIDENCE, TEXT, D, N, Person, label, prediction, write_study
from tests.formats.pdfs import lines, pdf, saved, scan, scribble
from tests.formats.word_files import docx, p, r
from tests.jobs.running import run_due
from tests.team.crowd import Outsider, make_link
from tests.uploads.support import send
from tests.versions import support as versions

ADMIN, ANNOTATOR, OTHER = "simulated admin", "simulated annotator", "simulated colleague"
NUMBERS = count(1)
WORDS = TEXT.lower().replace(".", "").split()


@patch("evaluations.access.secrets.token_hex", lambda size: f"{next(NUMBERS):0{2 * size}}")
def fill():
    """Gives the API token of each person whom the tests act as. Tokens and links are numbered, so none is a secret."""
    operator = User.objects.create(username=ADMIN, runs_site=True)
    admin, annotator = _documents()
    _comparison(start_example(operator, "comparison"))
    _scorers(start_example(operator, "scorers"))
    _trial(start_example(operator, "evidence"))
    _accounts(admin)
    _workers()
    _notifications(admin)
    _conversations()
    _second_thoughts()
    _objection()
    _pages()
    _versions()
    # An imported copy keeps the lines of history that no other table can hold.
    export_folder(admin.member.study, Path("exported"))
    copy = Person(import_folder(Path("exported"), "copy").study, ADMIN, "admin")
    exposures.unblind(copy.member)
    do(copy, "GET", "{study}/report")
    run_due()
    assert not Job.objects.filter(state="failed").values_list("function", "error")
    _job_of_every_kind()
    # A large change that no job has reached yet.
    PendingChange.objects.create(study=copy.member.study, function=key_of(recompute_statuses), items=10**6)
    return {ADMIN: admin.token, ANNOTATOR: annotator.token}


def do(person, method, path, body=None):
    reply = person.api(method, path, body)
    assert reply.status_code < 300, (method, path, reply.content)
    run_due()
    return reply.json() if reply.content else None


def answers(sheet):
    """The first answer that each question takes."""
    questions = {question["key"]: question for question in sheet["questions"]}
    special = {"evidence": "not_located", "tags": [], "scale": 4, "preference": "A"}
    return [
        {**ask, "label": special[kind] if (kind := question["type"]) in special else question["labels"][0]}
        for ask in sheet["asks"]
        for question in [questions[ask["question"]]]
    ]


def _documents():
    """Review from practice to a frozen set, with an audit, a sealed split and work that is still under way."""
    study = import_folder(_document_folder()).study
    admin, annotator, other = Person(study, ADMIN, "admin"), Person(study, ANNOTATOR), Person(study, OTHER)
    for person in (annotator, other):
        person.answer(N)  # The practice case.
    for _ in range(3):
        sheet = annotator.answer({**D, "spans": [[0, 12]], "note": "Line\r\n\u2028 😀 \\N \t'\""})
        do(annotator, "GET", f"assignments/{sheet['id']}/suggestions")
        do(annotator, "POST", f"assignments/{sheet['id']}/revise", {"answers": [N]})
        other.answer(N)
    do(other, "POST", f"assignments/{other.next()['id']}/skip", {"reason": "Too long."})
    do(other, "PUT", f"assignments/{other.next()['id']}/draft", {"answers": [N], "number": 1})
    question = do(other, "POST", f"assignments/{other.next()['id']}/ask", {"text": "Does a plan count?", "park": True})
    do(admin, "POST", f"messages/{question['id']}/reply", {"text": "A plan does not count.", "to": "everyone"})
    ruled, kept, *_ = admin.pending()
    do(admin, "POST", f"items/{ruled['id']}/rulings", {"label": "documented", "reason": "It says so."})
    do(admin, "POST", f"items/{ruled['id']}/example")
    do(admin, "POST", f"items/{kept['id']}/rulings", {"action": "keep", "reason": "Unclear."})
    exposures.unblind(admin.member)
    untouched = Case.objects.filter(study=study, tasks__taken=0).first()
    do(admin, "POST", "{study}/team/assign", {"name": ANNOTATOR, "keys": [untouched.key]})
    do(admin, "PUT", f"cases/{Case.objects.get(study=study, key='c8').uid}/exclusion", {"reason": "Out of scope."})
    do(admin, "POST", "{study}/audit")
    group = LookAlikes.objects.filter(study=study).first()
    do(admin, "PUT", f"{{study}}/audit/groups/{group.uid}/dismissal", {"reason": "A form letter."})
    do(admin, "POST", "{study}/seal", {"split": "test"})
    do(admin, "POST", "{study}/seal/open", {"reason": "A release."})
    for path in ("references", "export"):
        do(admin, "POST", f"{{study}}/{path}")
    do(admin, "GET", "{study}/overview")
    with scratch_folder() as folder:
        (folder / "awaited.csv").write_text("case,file\nawaited,awaited.pdf\n")
        import_files([folder / "awaited.csv"], study.slug)
    send(admin, {"more.csv": "case,text\nlate,A late report.\n"})
    return admin, annotator


def _document_folder():
    """Twelve reports, a twin of one in another split, two scans, and a practice case."""
    random = Random(1)
    texts = [f"{TEXT} {' '.join(random.choices(WORDS, k=60))}" for _ in range(12)]
    cases = [{"case": f"c{number}", "text": text, "split": "dev", "shelf": number} for number, text in enumerate(texts)]
    folder = write_study(
        Path.cwd(),
        slug="documents",
        title="Invented reports, with simulated reviewers",
        questions=[EVIDENCE],
        model_reviewers=True,
        cases=[
            *cases,
            {"case": "007", "text": texts[10], "split": "test"},
            {"case": "scan", "file": "scan.pdf", "split": "test"},
            {"case": "read", "file": "read.png", "split": "dev"},
            {"case": "practice", "text": "Nothing is said of an audit.", "exercise": "practice"},
        ],
        predictions=[prediction(case["case"], "documented", spans=[[28, 53]]) for case in cases],
        labels=[
            label("practice", "a model", "not_located", origin="model", stage="reference"),
            *(
                label(key, reviewer, "unreadable" if key == "scan" else "not_located", origin="model")
                for key in ("c8", "c9", "c10", "007", "scan")
                for reviewer in ("a model", "another model")
            ),
        ],
    )
    (folder / "scan.pdf").write_bytes(saved("PDF", scribble()))
    (folder / "read.png").write_bytes(saved("PNG", scan("A scanned report.")))
    return folder


def _comparison(study):
    """A guess at the tools, a confirmed error and a signed decision."""
    admin, annotator = Person(study, ADMIN, "admin"), Person(study, ANNOTATOR)
    do(admin, "PATCH", "{study}/protocol", {"guess_tools": True})
    for _ in range(3):
        sheet = annotator.answer(*answers(annotator.next()))
        guesses = [{"slot": output["slot"], "tool": "tessel"} for output in sheet["outputs"]]
        do(annotator, "POST", f"assignments/{sheet['id']}/guesses", {"guesses": guesses})
    flag = do(admin, "GET", "{study}/decision/tags")["results"][0]
    do(admin, "POST", f"{{study}}/decision/tags/{flag['id']}", {"confirmed": True})
    exposures.unblind(admin.member)
    decision = {
        "tool": None,
        "owner": ADMIN,
        "scope": "Drafts only",
        "reason": "Too few cases.",
        "review_on": "2999-01-01",
    }
    do(admin, "POST", "{study}/decisions", {"report": take_snapshot(admin.member.study).number, **decision})


def _scorers(study):
    admin, annotator = Person(study, ADMIN, "admin"), Person(study, ANNOTATOR)
    exposures.unblind(admin.member)
    do(admin, "POST", "{study}/scorers/run", {"name": "contains"})
    do(admin, "POST", "{study}/sample", {"budget": 40, "scorer": "contains", "seed": 1})
    for _ in range(3):
        annotator.answer(*answers(annotator.next()))


def _trial(study):
    """A label mapping, and a trial that is half done."""
    admin = Person(study, ADMIN, "admin")
    exposures.unblind(admin.member)
    do(admin, "PATCH", "{study}/protocol", {"reviewers": 1})
    mapping = {"source": "people_reached", "target": "feedback_used", "pairs": {"documented": "documented"}}
    do(admin, "POST", "{study}/mappings", {**mapping, "rationale": "Invented, to be stored."})
    do(admin, "POST", "{study}/references")
    reviewers = [Person(study, name) for name in (ANNOTATOR, OTHER)]
    do(admin, "POST", "{study}/trials", {"reviewers": [ANNOTATOR, OTHER], "seed": 1, "simulated": True})
    for person in reviewers * 2:
        sheet = person.next()
        do(person, "POST", f"assignments/{sheet['id']}/search", {"query": "grant"})
        do(person, "POST", f"assignments/{sheet['id']}/lock", {"answers": answers(sheet), "seconds": 30})


def _conversations():
    """An agent's run that ends with a picture."""
    call = {"id": "call_1", "function": {"name": "draw", "arguments": "{}"}}
    messages = [{"role": "system", "content": "Draw."}, {"role": "assistant", "content": "Here.", "tool_calls": [call]}]
    folder = write_study(
        Path.cwd(),
        slug="drawings",
        questions=[{"key": "good", "prompt": "Good?", "type": "choice", "about": "output", "labels": ["yes", "no"]}],
        cases=[{"case": "c1", "prompt": "A square."}],
        outputs=[{"case": "c1", "tool": "painter", "messages": messages, "images": "square.png"}],
    )
    Image.new("RGB", (4, 4)).save(folder / "square.png")
    import_folder(folder)


def _second_thoughts():
    """An import of labels that was undone, and a corrected case."""
    write = partial(write_study, Path.cwd(), slug="mended")
    study = import_folder(write()).study
    import_folder(write(labels=[label("c0", "simulated outsider", "not_located", origin="model")]))
    undo_import(study, None, 2)
    import_folder(write(cases=[{"case": "c0", "text": TEXT}]), replace_rows=True)


def _workers():
    """A worker who came by a join link, and whose answer was discarded."""
    admin = Person(import_folder(write_study(Path.cwd(), slug="crowd", due="2999-01-01")).study, ADMIN, "admin")
    worker = Outsider(make_link(admin)[0], "simulated-worker").join()
    worker.answer()
    do(admin, "POST", "{study}/team/discards", {"name": worker.member.name, "reason": "Simulated."})


def _objection():
    """An open objection to a ruling, and a second review that waits for someone who is blind."""
    study = import_folder(write_study(Path.cwd(), slug="objected", reviewers=1)).study
    admin, annotator, _ = Person(study, ADMIN, "admin"), Person(study, OTHER), Person(study, ANNOTATOR)
    annotator.answer(N)
    item = Item.objects.get(study=study).uid
    do(admin, "POST", f"items/{item}/rulings", {"label": "ambiguous", "reason": "It reads both ways."})
    do(annotator, "POST", "{study}/feedback")
    do(annotator, "POST", f"{{study}}/feedback/{item}/objection", {"text": "It does not."})
    do(admin, "POST", "{study}/results/actions", {"action": "again", "every": 1})
    exposures.unblind(admin.member)


def _pages():
    """Words and a region cited on a PDF's page, a Word file, a model's quotes, and a viewer."""
    cases = [{"case": name, "file": name} for name in ("terms.pdf", "terms.docx")]
    quotes = ["An audit was done in May.", "An audit was refused."]
    predictions = [prediction(case["case"], "documented", quote=quotes) for case in cases]
    folder = write_study(Path.cwd(), slug="pages", cases=cases, predictions=predictions)
    (folder / "terms.pdf").write_bytes(pdf(lines(20, 260, TEXT)))
    docx(folder / "terms.docx", p(r(TEXT), layout='<outlineLvl val="0"/>') + p(r("Signed.")))
    study = import_folder(folder).study
    admin, other, _ = Person(study, ADMIN, "admin"), Person(study, OTHER), Person(study, ANNOTATOR)
    while sheet := other.next():
        regions = [{"page": 1, "box": [0.1, 0.1, 0.5, 0.2], "text": ""}] * ("Signed" not in sheet["case"]["text"])
        other.answer({**D, "page_quotes": regions})
    do(admin, "POST", "{study}/members", {"name": "simulated viewer", "role": "viewer"})
    exposures.unblind(admin.member)
    do(admin, "POST", "{study}/references")
    do(admin, "GET", "{study}/report")


def _versions():
    """A version beside its baseline, with one output carried over, one that got worse, and two yet to be judged."""
    rules = {"primary": "quality", "baseline": "v4", "max_drop": 1}
    team = versions.start(Path.cwd(), "v4", cases=4, slug="versions", stop="when_decided", decision=rules)
    admin, annotator = Person(team.study, ADMIN, "admin"), Person(team.study, ANNOTATOR)
    versions.review(annotator)
    same = versions.outputs("v4")[0] | {"tool": "v2"}
    versions.join(team, Path.cwd(), "v2", [same, *versions.outputs("v2", range(1, 4))])
    annotator.answer(*versions.answers(annotator.next()))
    exposures.unblind(admin.member)
    do(admin, "GET", "{study}/report")


def _accounts(admin):
    """A link that an admin held, an invitation that awaits consent, an account linked to a provider, and a receipt."""
    headers = {"Authorization": f"Token {admin.token}", "Idempotency-Key": "1"}
    assert admin.pages.post("/api/v1/tokens", {}, "application/json", headers=headers).status_code == 201
    invite(admin.member.study, "simulated newcomer", "annotator", admin.member, "newcomer@example.org")
    host = Person(Study.objects.get(slug="quiz-scorers"), "simulated host", "admin")
    invite(host.member.study, "simulated newcomer", "lead", host.member, existing=True)
    SocialAccount.objects.create(user=host.user, provider="sso", uid="1")
    links.issue(host.user)


def _notifications(admin):
    """A webhook whose test has failed, since its host is no longer allowed, and mail that is not wanted."""
    with override_settings(WEBHOOK_HOSTS=["ci.example.org"]), patch.object(subscriptions, "token_bytes", bytes):
        webhook = do(admin, "POST", "{study}/webhooks", {"url": "https://ci.example.org/hook"})
    with override_settings(WEBHOOK_HOSTS=[]):
        do(admin, "POST", f"{{study}}/webhooks/{webhook['id']}/deliveries")
    do(admin, "PUT", "{study}/mail", {"events": ["decision.due"]})


def _job_of_every_kind():
    """A row holds a key and parameters, so a version that changes either fails until it migrates these rows."""
    for key in JOBS:
        if not Job.objects.filter(function=key).exists():
            params = dict.fromkeys(list(signature(function_of(key)).parameters)[1:])
            Job.objects.create(function=key, params=params, state=Job.State.CANCELLED, finished_at=timezone.now())
