"""Conversations and pictures, from a table to the reviewer, and out again."""

import csv
import io
import json
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from PIL import Image

from evaluations.blinding import exposures
from evaluations.corpus.texts import text_digests
from evaluations.errors import Invalid
from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.files import Instructions, import_files, open_files
from evaluations.importers.folder import import_folder
from evaluations.importers.mapping.choice import Flags
from evaluations.importers.run import import_rows
from evaluations.models import Answer, Case, Output, Picture, Prediction, Study
from evaluations.references.freeze import freeze_to_folder
from evaluations.references.manifest import verify
from evaluations.studies.lifecycle import delete_study
from tests.cast import CORRECT, Person, write_study
from tests.conversations.providers import data_url, png
from tests.jobs.running import run_due

pytestmark = pytest.mark.django_db

ASKED = {"role": "user", "content": "Cancel K7Q2."}
CASE = {"case": "c", "prompt": "Cancel K7Q2."}
FILES = {"red.png": png("red", "Painter"), "same.png": png("red", "Other"), "blue.png": png("blue")}


def run(system=None, answer="Cancelled.", function="cancel"):
    call = {"id": "call_1", "function": {"name": function, "arguments": '{"ref":"K7Q2"}'}}
    return [
        *([{"role": "system", "content": system}] if system else []),
        ASKED,
        {"role": "assistant", "content": "One moment.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "call_1", "content": "ok"},
        {"role": "assistant", "content": answer},
    ]


@pytest.fixture
def bring(tmp_path):
    """Import outputs, given by their tools' names, and give the summary."""

    def bring(cases=(CASE,), outputs=(), questions=(CORRECT,), **by_tool):
        rows = [*outputs, *({"case": "c", "tool": tool, **cells} for tool, cells in by_tool.items())]
        folder = write_study(tmp_path, questions, list(cases), outputs=rows, reviewers=1)
        for name, data in FILES.items():
            (folder / name).write_bytes(data)
        return import_folder(folder, accept_masking=True)

    return bring


def sheet(summary):
    return Person(summary.study, "ann").next()


def bodies(shown, text="text"):
    return [(part["step"], part["kind"], shown[text][part["start"] : part["end"]]) for part in shown["parts"]]


def test_an_output_starts_after_its_cases_input_and_names_are_masked_in_every_part(bring):
    [output] = sheet(bring(larkspur={"messages": run(answer="I am Larkspur.", function="larkspur_cancel")}))["outputs"]
    assert bodies(output) == [
        (1, "message", "One moment."),
        (2, "call", '{"ref": "K7Q2"}'),
        (2, "result", "ok"),
        (3, "message", "I am [name hidden]."),
    ]
    assert output["text"][slice(*output["parts"][1]["name"])] == "[name hidden]_cancel"


def test_a_tool_that_introduces_itself_in_a_call_is_masked_and_its_customer_is_not(bring):
    messages = [*run(), {"role": "user", "content": "My name is Mohamed Silva."}, run()[-1]]
    messages[1]["tool_calls"][0]["function"]["arguments"] = '{"note": "Hello, my name is Zephyrine. Done."}'
    [output] = sheet(bring(alder={"messages": messages}))["outputs"]
    assert ("Mohamed Silva" in output["text"], "Zephyrine" in output["text"]) == (True, False)


def test_a_question_on_fields_reads_the_final_answer(bring):
    summary = bring(questions=[{**CORRECT, "fields": ["refund"]}], alder={"messages": run(answer='{"refund": 64}')})
    assert sheet(summary)["outputs"][0]["fields"] == [{"name": "refund", "value": "64"}]


def test_a_single_reply_is_the_same_output_as_its_text(bring):
    reply = [{"role": "system", "content": "Be brief."}, ASKED, {"role": "assistant", "content": "Done."}]
    shown = sheet(bring(alder={"messages": reply}, birch={"text": "Done."}))
    assert [(each["text"], each["parts"]) for each in shown["outputs"]] == [("Done.", [])]
    assert shown["case"]["policy"] is None


@pytest.mark.parametrize(
    ("systems", "policy"),
    [
        ([["Refund nobody."], ["Refund nobody."]], "Refund nobody."),
        ([["Refund nobody."], ["Refund all."]], None),
        ([["Refund nobody."], []], None),
        ([["Refund nobody.", "Be warm."], ["Be cold.", "Refund nobody."]], "Refund nobody."),
        ([["One.", "Two."], ["One.\n\nTwo."]], "One.\n\nTwo."),
    ],
)
def test_only_a_system_message_that_all_share_is_shown(bring, systems, policy):
    told = [{"messages": [*({"role": "system", "content": each} for each in own), *run()]} for own in systems]
    shown = sheet(bring(alder=told[0], birch=told[1]))
    assert (shown["case"]["policy"], len(shown["outputs"])) == (policy, 1)
    assert not any(word in json.dumps(shown) for word in ("Refund all", "warm", "cold"))


@pytest.mark.parametrize(("other", "policy"), [("Be brief: {}", "Be brief: {input}"), ("{} Arr!", None), ("{}", None)])
def test_a_template_around_the_input_is_treated_as_a_system_message(bring, other, policy):
    def asked(template):
        return {"messages": [{"role": "user", "content": template.format(CASE["prompt"])}, run()[-1]]}

    shown = sheet(bring(alder=asked("Be brief: {}"), birch=asked(other)))
    assert (shown["case"]["policy"], [each["text"] for each in shown["outputs"]]) == (policy, ["Cancelled."])


def test_a_case_that_one_tool_missed_does_not_show_the_others_system_message(bring):
    alone = {"case": "d", "tool": "alder", "messages": run("Alder's own.")}
    bring([CASE, {**CASE, "case": "d"}], [alone], alder={"messages": run("Alder's own.")}, birch={"messages": run("B")})
    assert set(Case.objects.values_list("policy", flat=True)) == {""}


def test_the_policy_is_that_of_a_cases_first_outputs_and_a_refused_import_sets_none(bring):
    bring()
    with pytest.raises(Invalid):
        bring(alder={"messages": run("Refused.")}, birch={"messages": run("Refused."), "cost": "much"})
    assert Case.objects.get().policy == ""
    bring(alder={"messages": run("First.")})
    later = bring(birch={"messages": run("Second.", "No.")})
    assert "Outputs with a system message or template that not all share, which stays hidden: 1." in later.notes
    shown = sheet(later)
    assert shown["case"]["policy"] == "First."
    assert "Second" not in json.dumps(shown)


def test_a_case_needs_no_input_only_if_its_outputs_are_conversations(bring):
    with pytest.raises(Invalid, match="row 1: a case needs a text"):
        bring([{"case": "c", "prompt": ""}], alder={"text": "Done."})
    bring([{"case": "c", "prompt": ""}], alder={"messages": run()})
    assert text_digests(Case.objects.all()) == set()


def test_a_conversation_is_a_cases_input(bring):
    history = [*run("Be kind."), {"role": "user", "content": "And my seat?"}]
    reply = {"role": "assistant", "content": "Gone."}
    shown = sheet(bring([{"case": "c", "messages": history}], alder={"messages": [*history, reply]}))
    assert (shown["case"]["policy"], shown["outputs"][0]["text"]) == ("Be kind.", "Gone.")
    assert bodies(shown["case"], "prompt")[-1] == (5, "message", "And my seat?")


def test_what_cannot_be_shown_is_named_in_the_summary_and_on_screen_without_its_provider(bring):
    remote = {"type": "image_url", "image_url": {"url": "https://key:word@pictures.example/a.png?token=secret"}}
    blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "vendor_widget", "id": 1}, remote]
    summary = bring(alder={"messages": [{"role": "assistant", "content": blocks, "latency_ms": 40}]})
    assert [note for note in summary.notes if note.startswith("Left out")] == [
        'Left out: parts of the type "vendor_widget", which cannot be shown: 1.',
        "Left out: pictures at pictures.example, since no address is ever fetched: 1.",
        "Left out: reasoning, which only some providers reveal: 1.",
        'Left out: the field "latency_ms" of messages: 1.',
    ]
    [output] = sheet(summary)["outputs"]
    assert bodies(output) == [(1, "omitted", "a part of an unknown kind"), (1, "omitted", "a picture")]
    assert {part["digest"] for part in output["parts"]} == {""}


@pytest.mark.parametrize(
    ("cells", "problem"),
    [
        ({"messages": '[{"role": "user"'}, "messages: this is not valid JSON"),
        ({"messages": [{"speaker": "x"}]}, "messages: it is not a conversation"),
        ({"messages": [ASKED, {"content": "Hi"}]}, 'messages: message 2 has no "role"'),
        ({"messages": [{"role": "system", "content": "Hi"}]}, "it is empty"),
        ({"images": "gone.png"}, "images: there is no file 'gone.png'"),
        ({"images": "../red.png"}, "images: the file '../red.png' is outside"),
        ({"images": "study.toml"}, "images: the picture 'study.toml' cannot be used: it is damaged"),
    ],
)
def test_a_bad_cell_is_refused_by_its_place_and_leaves_nothing(bring, cells, problem):
    with pytest.raises(Invalid, match=f"outputs.jsonl, row 2, .*{problem}"):
        bring(alder={"images": "red.png"}, birch=cells)
    assert not Study.objects.exists()


def test_a_text_beside_other_messages_is_refused_until_one_is_hidden(tmp_path):
    import_folder(write_study(tmp_path, [CORRECT], [CASE]), "ferry")
    sheet = tmp_path / "runs.jsonl"
    sheet.write_text(json.dumps({"case": "c", "tool": "alder", "text": "Cancelled.", "messages": run()}))
    with pytest.raises(Invalid, match=r'runs.jsonl, row 1, .*messages: it differs from "text".*--column text='):
        import_files([sheet], "ferry")
    with open_files([sheet], "ferry", Instructions(Flags(columns={"text": ""}))) as files:
        import_rows(files.target, files.read().contents)
    assert Output.objects.get().text.endswith("[Result]\nok\n\n[Assistant]\nCancelled.")


@pytest.mark.parametrize("write", [json.dumps, repr])
def test_a_csv_cell_holds_json_or_what_pandas_writes(tmp_path, write):
    folder = write_study(tmp_path, [CORRECT], [CASE])
    with (folder / "outputs.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("case", "tool", "messages"), ("c", "alder", write(run()))])
    import_folder(folder)
    assert Output.objects.get().text.endswith("[Result]\nok\n\n[Assistant]\nCancelled.")


def test_identical_pictures_are_one_output_and_are_served_only_where_they_are_shown(bring):
    inline = [{"role": "assistant", "content": [{"type": "image_url", "image_url": data_url(png("red"))}]}]
    cases = [{**CASE, "images": "blue.png"}, {**CASE, "case": "d", "images": [data_url(png("green"))]}]
    pictures = {"alder": "red.png", "birch": "same.png", "cedar": "red.png; blue.png"}
    summary = bring(cases, **{tool: {"images": cell} for tool, cell in pictures.items()}, elm={"messages": inline})
    assert summary.not_read == ()
    assert len(text_digests(Case.objects.all())) == 2
    ann = Person(summary.study, "ann")
    shown = ann.next()
    assert (shown["case"]["prompt"], sorted(len(each["parts"]) for each in shown["outputs"])) == (
        CASE["prompt"],
        [1, 2],
    )
    own = {part["digest"] for each in (shown["case"], *shown["outputs"]) for part in each["parts"]}
    for digest in set(Picture.objects.values_list("digest", flat=True)):
        replies = (
            ann.api("GET", f"assignments/{shown['id']}/images/{digest}"),
            ann.pages.get(f"/work/{shown['id']}/images/{digest}"),
        )
        assert [reply.status_code for reply in replies] == [200 if digest in own else 404] * 2
        assert digest not in own or Image.open(io.BytesIO(replies[0].content)).info == {}
    assert Picture.objects.exclude(digest__in=own).count() == 1


def test_deleting_a_study_deletes_its_pictures(bring, django_capture_on_commit_callbacks):
    study = bring(alder={"images": "red.png"}).study
    name = Picture.objects.get().file
    assert default_storage.exists(name)
    with django_capture_on_commit_callbacks(execute=True):
        delete_study(study)
    assert not default_storage.exists(name)


def stored(study):
    cases = Case.objects.filter(study=study).order_by("key").values_list("key", "prompt", "parts", "policy", "metadata")
    outputs = Output.objects.filter(study=study).order_by("pk").values_list("text", "parts", "preamble", "metadata")
    return list(cases), list(outputs)


@pytest.fixture
def varied(bring):
    found = [{"type": "search_result", "title": "Fares", "source": "faq", "content": [{"type": "text", "text": "No."}]}]
    rich = run("Be kind.", [{"type": "text", "text": "See step_2."}, {"type": "input_audio", "input_audio": {}}])
    rich[3]["content"] = [*found, {"type": "image_url", "image_url": {"url": "red.png"}}]
    others = [
        {"case": "d", "tool": "alder", "images": "red.png"},
        {"case": "d", "tool": "birch", "text": " =A caption \n", "images": ["blue.png"]},
        {"case": "d", "tool": "cedar", "text": "Remote", "images": "https://pictures.example/a.png"},
        {"case": "e", "tool": "alder", "messages": [*run(), ASKED, *run(answer="Again.")]},
        {"case": "e", "tool": "birch", "text": "Short.", "messages": 3, "images": 2},
        *({"case": "f", "tool": tool, "messages": run("Be kind.")} for tool in ("alder", "birch", "cedar")),
    ]
    cases = [CASE, {"case": "d", "images": "blue.png"}, {"case": "e", "messages": run("Given.")}]
    cases.append({"case": "f", "prompt": "Spaced \n"})
    told = {tool: {"messages": run("Be kind.", "x" * 40_000)} for tool in ("birch", "cedar")}
    return bring(cases, others, alder={"messages": rich}, **told).study


@pytest.mark.parametrize(
    "kind", [Format.CSV, *(pytest.param(each, marks=pytest.mark.slow) for each in (Format.JSONL, Format.XLSX))]
)
def test_an_export_imports_again_as_the_same_study(varied, tmp_path, kind):
    ann = Person(varied, "ann")
    asks = ann.next()["asks"]
    ann.answer(*({**ask, "label": "yes", "spans": [[1, 4]]} for ask in asks))
    export_folder(varied, tmp_path / "out", kind)
    copy = import_folder(tmp_path / "out", "copy").study
    assert [row[:-1] for rows in stored(copy) for row in rows] == [row[:-1] for rows in stored(varied) for row in rows]
    spans = [list(Answer.objects.filter(study=each).values_list("spans", flat=True)) for each in (varied, copy)]
    assert spans[0] == spans[1] != []
    again = import_folder(tmp_path / "out", "copy")
    assert not any(again.added.values())


def test_a_copy_of_a_study_has_its_conversations_and_pictures(varied):
    admin = Person(varied, "ada", "admin")
    exposures.unblind(admin.member)
    assert admin.api("POST", "{study}/copies", {"title": "Copy", "slug": "copy", "cases": True}).status_code < 300
    run_due()
    assert stored(Study.objects.get(slug="copy")) == stored(varied)


def test_a_rule_scores_the_final_answer_and_never_a_picture(bring):
    question = {**CORRECT, "pass": ["yes"]}
    cases = [{**CASE, "reference": "Cancelled."}]
    outputs = {"alder": {"messages": run()}, "birch": {"messages": run(answer="No.")}, "cedar": {"images": "red.png"}}
    admin = Person(bring(cases, questions=[question], **outputs).study, "ada", "admin")
    exposures.unblind(admin.member)
    assert admin.api("POST", "{study}/scorers", {"name": "exact", "kind": "exact"}).status_code < 300
    assert admin.api("POST", "{study}/scorers/run", {"name": "exact"}).status_code < 300
    run_due()
    verdicts = Prediction.objects.order_by("item__output__tool").values_list("label", "error")
    assert list(verdicts) == [("yes", ""), ("no", ""), ("", "The output has no words to score.")]


def test_a_reference_set_holds_the_pictures_of_its_cases_and_outputs(bring, tmp_path):
    cases = [{**CASE, "images": "blue.png"}, {**CASE, "case": "d", "images": [data_url(png("green"))]}]
    study = bring(cases, alder={"images": "red.png"}).study
    Case.objects.filter(key="d").update(exclusion="Off topic.")
    freeze_to_folder(study, folder := tmp_path / "set")
    assert "pictures.zip" in verify(folder).manifest.files
    with ZipFile(folder / "pictures.zip") as archive:
        assert len(archive.namelist()) == 2
        for table, colour in (("cases", (0, 0, 255)), ("outputs", (255, 0, 0))):
            [digest] = json.loads((folder / f"{table}.jsonl").read_text())["pictures"]
            assert Image.open(archive.open(f"{digest}.png")).getpixel((0, 0)) == colour
