"""Studies that begin with their files, through the pages' own forms. Every text and rating is invented."""

import json

import pytest

from evaluations.models import Answer, Case, Output, Prediction, Study, Task, Upload, User
from evaluations.studies.questions import current_questions
from evaluations.studies.terms import current_rules
from evaluations.uploads.upload_views import view_upload
from evaluations.uploads.workflow import change_files
from tests.cast import Person
from tests.jobs.running import run_due
from tests.sending.forms import fill
from tests.shared import SHARED, needs_shared
from tests.uploads.support import as_files, bring, founder, send, zipped

pytestmark = pytest.mark.django_db
DOCUMENTS = {"a.txt": "Copies go back. Law of Ohio.", "b.txt": "Keep all copies. Law of Utah.", "c.txt": "Fees."}
TEXTS = ["The cat sat on the mat.", "Dogs run in the park today.", "It rained all of the week.", "Nobody came to it."]


@pytest.fixture
def start(client):
    client.force_login(User.objects.create(username="ada", runs_site=True))

    def begin(kind, files):
        address = client.post("/new/start", {"kind": kind, "files": as_files(files)}).url
        run_due()
        return fill(client, address, "setup-upload")

    return begin


def launch(form, **typed):
    assert form.send(**typed).status_code == 302
    run_due()
    assert view_upload(Upload.objects.get()).problems == []
    return Study.objects.get()


def sheet(header, row):
    return "\n".join([header, *(row(number, text) for number, text in enumerate(TEXTS))])


def asked(study):
    return [(each.scheme.prompt, each.scheme.type) for each in current_questions(study)]


def suggested():
    found = Prediction.objects.values_list("item__case__key", "item__question__key", "label", "spans")
    return {(case, question): (label, spans) for case, question, label, spans in found}


def test_a_row_for_each_answer_brings_questions_and_suggestions_and_every_document(start):
    rows = (
        "File,Question,Answer,Quote\nA.TXT,copies_go_back,Yes,Copies go back.\nb,copies_go_back,No,\nb,Fees are due,,"
    )
    form = start("documents", DOCUMENTS | {"model.csv": rows})
    study = launch(form, title="Leases", statements="It is signed\n\n", **{"prompt-fees_are_due": "Fees are set"})
    assert (study.state, study.title, Case.objects.count()) == ("open", "Leases", 3)
    assert asked(study) == [(each, "evidence") for each in ("It is signed", "Copies go back", "Fees are set")]
    assert suggested() == {
        ("a", "copies_go_back"): ("documented", [[0, 15]]),
        ("b", "copies_go_back"): ("not_located", []),
    }


def test_a_column_for_each_question_shows_nothing_that_the_model_wrote(start):
    rows = (
        "Document,Do copies go back?,Quote,Which law?,Law quote,Text\na.txt,Yes,Copies go back.,Ohio,,It is a fine one."
    )
    study = launch(
        start("documents", DOCUMENTS | {"model.csv": f"{rows}\nb.txt,No,,Utah,Law of Utah.,It is a bad one."})
    )
    assert asked(study) == [("Do copies go back?", "evidence"), ("Which law?", "text")]
    assert (suggested()["a", "which_law"], suggested()["b", "which_law"]) == (("Ohio", []), ("Utah", [[17, 29]]))
    assert set(Case.objects.values_list("prompt", "document__text")) == {("", each) for each in DOCUMENTS.values()}
    assert not Output.objects.exists()


def test_a_term_is_a_question_without_its_question_mark(start):
    rows = "File,Signed,Governing law,Notes on law\na,Yes,Ohio,Odd\nb,No,Utah,Fine"
    study = launch(start("documents", DOCUMENTS | {"model.csv": rows}))
    assert asked(study) == [("Signed", "evidence"), ("Governing law", "text")]


def test_the_preview_does_not_tell_what_the_model_said_of_the_first_case(start):
    def asks(first, second):
        start("documents", DOCUMENTS | {"m.csv": f"file,question,label\na,Signed,{first}\nb,Signed,{second}"})
        return view_upload(Upload.objects.last()).preview.outlook

    assert asks("yes", "no") == asks("no", "yes")


def test_a_question_that_is_left_out_does_not_pass_its_wording_to_one_that_begins_alike(start):
    first, second = (
        f"The receiving party may share confidential information with its {who}" for who in ("staff", "bank")
    )
    form = start("documents", DOCUMENTS | {"m.csv": f"file,question,label\na,{first},yes\na,{second},yes"})
    left_out = next(name for name, value in form.fields.items() if name.startswith("value-") and value == ["new"])
    form.send(action="check", **{left_out: "\N{EM DASH}"})
    run_due()
    assert asked(launch(form, **{left_out: "\N{EM DASH}"})) == [(second, "evidence")]


def test_a_row_on_a_document_that_did_not_come_is_asked_about(start):
    form = start("documents", DOCUMENTS | {"m.csv": "file,question,label\na,Signed,documented\nz.pdf,Signed,ambiguous"})
    assert "No document is named &quot;z.pdf&quot;" in form.page.text
    launch(form, **{unanswered(form): "c"})
    assert set(suggested()) == {("a", "signed"), ("c", "signed")}


VERSIONS = {
    "files": {f"{v}.csv": sheet("prompt,output,latency_s", lambda n, t, v=v: f"Why {n}?,{t},{len(v)}") for v in "ab"},
    "folders": {"runs.zip": zipped({f"{v}/out.csv": sheet("prompt,output", "Why {}?,{}".format) for v in "ab"})},
    "rows": {"all.csv": sheet("question,version,answer", lambda n, t: f"Why {n // 2}?,{'ab'[n % 2]},{t}")},
}


@pytest.mark.parametrize("layout", VERSIONS)
def test_versions_are_told_apart_and_the_one_in_use_is_asked_for(start, layout):
    form = start("versions", VERSIONS[layout])
    assert "Say which version is in use now." in form.send().text
    study = launch(form, baseline="b", max_drop="5%")
    assert set(Output.objects.values_list("tool", flat=True)) == {"a", "b"}
    assert (study.state, current_rules(study).baseline, current_rules(study).max_drop) == ("open", "b", 0.05)


def results(word):
    return sheet("id,prompt,output", lambda n, text: f"c{n},Why {n}?,{word} {text}")


@pytest.mark.parametrize("together", [True, False])
def test_two_files_with_one_name_are_two_versions(start, client, together):
    files = [*as_files({"results.csv": results("Yes.")}), *as_files({"results.csv": results("No.")})]
    address = client.post("/new/start", {"kind": "versions", "files": files[: 1 + together]}).url
    run_due()
    if not together:
        change_files(Upload.objects.get(), files[1:])
        run_due()
    launch(fill(client, address, "setup-upload"), baseline="results")
    found = {(tool, text.split()[0]) for tool, text in Output.objects.values_list("tool", "text")}
    assert found == {("results", "Yes."), ("results (2)", "No.")}


def test_versions_are_named_after_the_folders_that_differ(start):
    start("versions", {"runs.zip": zipped({f"{v}/out/results.csv": results(v) for v in ("v9", "v10")})})
    assert set(view_upload(Upload.objects.get()).preview.outlook.tools) == {"v9", "v10"}


@needs_shared
def test_two_logs_with_the_same_settings_are_two_versions(start):
    text = (SHARED / "formats/inspect/data_arc_qwen.json").read_text()
    later = text.replace(json.loads(text)["eval"]["run_id"], "later")
    start("versions", {"before.json": text, "after.json": later})
    assert view_upload(Upload.objects.get()).preview.outlook.tools == {"before": "before.json", "after": "after.json"}


def test_a_version_that_names_itself_waits_for_its_masking(start, client):
    rows = sheet("prompt,Larkspur v1 output,Quillon v2 output", lambda n, text: f"Why {n}?,I am Claude. {text},{text}")
    study = launch(start("versions", {"both.csv": rows}), baseline="Larkspur v1 output")
    assert study.state == "draft"
    fill(client, f"/s/{study.slug}/masking/", "masking").send(accept="1")
    assert Study.objects.get().state == "open"


RATINGS = {
    "numbered": sheet("Text,Rater 1,Rater 2,Mean,Rater 1 comment", lambda n, t: f"{t},{n + 1},2,1.5,It is bad."),
    "named": sheet("Nr;Review;Anna;Ben;Year", lambda n, t: f"{n};{t};{n + 1} - Fair;2;2019"),
    "scores": sheet("Sentence,Score 1,Score 2,GPT-4 score", lambda n, t: f"{t},{n + 1},2,5"),
    "rows": sheet("Summary,rater,rating", lambda n, t: f"{t},Anna,{n + 1}\n{t},Ben,2"),
}


@pytest.mark.parametrize("layout", RATINGS)
def test_old_ratings_bring_their_scale_and_leave_seats_for_new_reviewers(start, layout):
    form = start("ratings", {"old.csv": RATINGS[layout]})
    assert "Write the question." in form.send(origin="human").text
    study = launch(form, origin="human", more_reviewers=3, **{"prompt-rating": "How clear?", "max-rating": "7"})
    [question] = current_questions(study)
    assert (study.state, question.scheme.prompt, question.scheme.bounds) == ("open", "How clear?", (1, 7))
    assert sorted(Answer.objects.values_list("label", flat=True)) == list("12222234")
    assert list(Task.objects.values_list("seats", "taken")) == [(5, 2)] * 4
    assert sorted(Case.objects.values_list("document__text", flat=True)) == sorted(TEXTS)


def test_worded_points_keep_their_order(start):
    words = ["Poor", "very good", "Fair", "EXCELLENT"]
    form = start(
        "ratings", {"old.csv": sheet("Text;Anna;Ben", lambda n, t: f"{t};{words[n]};{[*words, 'n/a'][n + 1]}")}
    )
    [question] = current_questions(launch(form, origin="human", **{"prompt-rating": "How clear?"}))
    assert question.scheme.agreement_level == "ordinal"
    assert question.scheme.guidance == "1 = Poor, 2 = Fair, 3 = Good, 4 = Very good, 5 = Excellent"
    assert sorted(Answer.objects.values_list("label", flat=True)) == list("1224455")


SURVEYS = {
    "grid": ([f"How clear? [{text}]" for text in TEXTS], {}),
    "criteria": ([f"{text} [How clear?]" for text in TEXTS], {}),
    "titles": ([f"How clear? {text}" for text in TEXTS], {}),
    "documents": ([f"How clear? [d{n}]" for n in range(4)], {f"d{n}.txt": text for n, text in enumerate(TEXTS)}),
    "sheet": ([f"How clear? [d{n}]" for n in range(4)], {"texts.csv": sheet("id,text", "d{},{}".format)}),
}


@pytest.mark.parametrize("layout", SURVEYS)
def test_a_survey_brings_its_question_and_its_cases(start, layout):
    headers, others = SURVEYS[layout]
    rows = [
        f"Timestamp,Email Address,How old are you?,{','.join(headers)},Any comments?",
        "2026/12/01 10:01:00 AM GMT,a@example.org,31,1,2,3,4,The first one was very bad.",
        "2026/12/02 10:01:00 AM GMT,b@example.org,45,2,,4,5,I liked the last one the most.",
    ]
    study = launch(start("ratings", {"responses.csv": "\n".join(rows)} | others), origin="human")
    assert (study.state, asked(study), Case.objects.count()) == ("open", [("How clear?", "scale")], 4)
    given = Answer.objects.values_list("item__case__document__text", "label")
    assert sorted(given) == sorted(
        [*zip(TEXTS, "1234", strict=True), (TEXTS[0], "2"), (TEXTS[2], "4"), (TEXTS[3], "5")]
    )


def test_a_blank_study_takes_the_columns_of_numbered_raters():
    assert bring(founder("blank"), {"old.csv": RATINGS["numbered"]}, origin="human")["state"] == "done"
    assert Answer.objects.count() == 8


def test_a_column_of_origins_is_no_problem_in_a_preview():
    ada = founder()
    labels = "case,question,reviewer,label,origin\na,purpose,Ann,not_located,human"
    assert send(ada, DOCUMENTS | {"labels.csv": labels})["preview"]["outlook"]["problems"] == []


def test_a_start_that_is_refused_or_cancelled_leaves_no_study(start, client):
    assert client.post("/new/start", {"kind": "ratings"}).url == "/"
    form = start("documents", DOCUMENTS)
    assert "Write at least one." in form.send().text
    assert form.send(action="cancel").url == "/"
    run_due()
    assert not Study.objects.exists()


def open_asks():
    return [
        (ask.value, ask.likely) for ask in view_upload(Upload.objects.get()).preview.outlook.asks if ask.answer is None
    ]


def unanswered(form):
    [name] = [name for name, value in form.fields.items() if name.startswith("value-") and value == [""]]
    return name


@pytest.mark.parametrize("quote", ["Keep all copies.", "No copy is to go back."])
def test_a_no_with_a_quote_is_not_taken_for_nothing_found(start, quote):
    rows = f"File,Question,Answer,Quote\na,Copies go back,No,Not found in the text\nb,Copies go back,No,{quote}"
    form = start("documents", DOCUMENTS | {"model.csv": f"{rows}\nc,Copies go back,No,N/A"})
    assert open_asks() == [("No with a quote", "explicitly_missing")]
    launch(form, **{unanswered(form): "explicitly_missing"})
    labels = {case: label for (case, _), (label, _) in suggested().items()}
    assert labels == {"a": "not_located", "b": "explicitly_missing", "c": "not_located"}


def test_a_match_is_not_claimed_for_a_question_that_was_not_compared(start, client):
    rows = "File,Signed,Governing law\na,No,Ohio\nb,No,Utah\nc,No,Iowa"
    form = start("documents", DOCUMENTS | {"model.csv": rows})
    ann = Person(launch(form, statements="Dated"), "ann")
    own = {"Copies": "Ohio", "Keep": "Utah", "Fees.": "Iowa"}[ann.next()["case"]["text"].split()[0]]
    unfound = ({"question": key, "label": "not_located"} for key in ("signed", "dated"))
    ann.answer(*unfound, {"question": "governing_law", "label": own})
    said = " ".join(ann.pages.get(f"/s/{ann.slug}/review/").text.split())
    assert "The suggestions shown here match your answers. 1 question was not compared." in said
    assert "Every suggestion" not in said


@pytest.mark.parametrize(
    ("ratings", "bounds", "asked_about"),
    [
        ("1 5 3 99", (1, 5), ["99"]),
        ("2 7 -9 -1", (1, 7), ["-9", "-1"]),
        ("5 60 3 99", (0, 100), []),
        ("-1 0 2 1", (-1, 2), []),
        ("-1 1 1 -1", (-1, 1), []),
    ],
)
def test_a_code_for_a_missing_rating_does_not_widen_the_scale(start, ratings, bounds, asked_about):
    given = ratings.split()
    start("ratings", {"old.csv": sheet("Text,Rater 1,Rater 2", lambda n, text: f"{text},{given[n]},{given[0]}")})
    [proposed] = view_upload(Upload.objects.get()).preview.outlook.new_questions
    assert ((proposed["min"], proposed["max"]), [value for value, _ in open_asks()]) == (bounds, asked_about)


def runs(header="id,input,output", last="", rest=""):
    return sheet(header, lambda n, text: f"c{n},Why {n}?,{last if n == 3 else text + rest}")


@pytest.mark.parametrize(("meaning", "stored"), [("failed", (True, False)), ("abstained", (False, True))])
def test_an_empty_output_is_asked_about(start, meaning, stored):
    form = start("versions", {"old.csv": runs(last="Fine."), "new.csv": runs()})
    assert open_asks() == [("empty", None)]
    launch(form, baseline="old", **{unanswered(form): meaning})
    empty = Output.objects.get(text="")
    assert (empty.tool, empty.case.key, (bool(empty.error), empty.abstained)) == ("new", "c3", stored)


def test_a_replaced_file_keeps_what_was_hidden_and_has_its_new_columns_read(start, client):
    header = "id,input,output,seconds"
    form = start("versions", {"old.csv": runs(header, "Fine.,1", ",1"), "new.csv": runs(header, ",2", ",2")})
    form.send(action="check", **{f"role-{table}": ["case", "prompt", "each_tool", ""] for table in (0, 1)})
    run_due()
    change_files(Upload.objects.get(), as_files({"new.csv": runs(f"{header},error", ",2,Timed out", ",2,")}))
    run_due()
    launch(fill(client, form.page.request["PATH_INFO"], "setup-upload"), baseline="old")
    assert set(Output.objects.values_list("tool", "error", "seconds")) == {
        ("old", "", None),
        ("new", "", None),
        ("new", "Timed out", None),
    }


@pytest.mark.parametrize(
    ("header", "name"), [("answer", "old"), ("Model output", "old"), ("Alder output", "Alder output")]
)
def test_a_lone_version_is_named_after_its_file_unless_its_header_names_it(start, header, name):
    start("versions", {"old.csv": sheet(f"question,{header}", "Why {}?,{}".format)})
    assert list(view_upload(Upload.objects.get()).preview.outlook.tools) == [name]


def test_a_label_that_is_written_in_several_ways_is_offered_with_a_capital_first(start):
    said = ["NEUTRAL,positive", "Neutral,Positive", "neutral,OK", "POSITIVE,ok"]
    rows = sheet("Item,Text,Rater 1,Rater 2", lambda number, text: f"{number},{text},{said[number]}")
    study = launch(start("ratings", {"tone.csv": rows}), origin="human", **{"prompt-rating": "Tone?"})
    assert [each.written.vocabulary for each in current_questions(study)] == [("Neutral", "OK", "Positive")]
