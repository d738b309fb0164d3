"""Week two's files join a study under a name."""

import json
from pathlib import Path

import pytest

from evaluations.editing.import_undo import undo_import
from evaluations.errors import Conflict, Invalid
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Output, Prediction, Study, User
from evaluations.studies.tool_versions import list_tools, read_tool_versions
from tests.cast import QUALITY, Person, write_study
from tests.formats.logs import inspect_log, promptfoo_results, result, sample
from tests.shared import SHARED, needs_shared
from tests.uploads import support as uploads
from tests.versions.support import join, outputs, review, stars, start, write

pytestmark = pytest.mark.django_db
FORMATS = Path(__file__).parents[1] / "formats"
CITIES = {1: "Capital of France?", 2: "Capital of Peru?", 3: "Capital of Chad?"}


def log(week, inputs=CITIES, model="lab/larkspur-1", system="Be brief.", says="Week"):
    samples = [
        sample(id, f"{says} {week}: {text}", input=text, scores={"match": {"value": "C"}})
        | {"messages": [{"role": "system", "content": system}, {"role": "user", "content": text}]}
        for id, text in inputs.items()
    ]
    steps = [{"solver": "system_message", "params": {"template": system}}]
    made = inspect_log(*samples, model=model, plan={"steps": steps})
    return made | {"eval": made["eval"] | {"task_id": f"week{week}"}}


@pytest.fixture
def bring(tmp_path):
    def bring(content, tool=None, suffix=".json", slug="study"):
        paths = content if isinstance(content, tuple) else [write(tmp_path, content, suffix)]
        return "\n".join(import_files(paths, slug, tool=tool, accept_masking=True).lines())

    return bring


def prompts_of(tool):
    return dict(Output.objects.filter(tool=tool).values_list("case__key", "case__prompt"))


def test_the_same_model_with_another_system_prompt_joins_with_its_verdicts(bring):
    bring(log(1), "v1")
    said = bring(log(2, system="Be a pirate."), "v2")
    study = Study.objects.get()
    assert (list_tools(study), read_tool_versions(study).baseline, Case.objects.count()) == (["v1", "v2"], "v1", 3)
    assert '"v2" joins as a new version, and is compared with "v1".' in said
    assert Prediction.objects.filter(item__output__tool="v2", label="yes").count() == 3
    sheet = json.dumps(Person(study, "ann").next())
    assert ("Week 1" in sheet, "Week 2" in sheet, "pirate" in sheet) == (True, True, False)


def test_samples_are_found_by_their_input_and_a_changed_one_is_a_new_case(bring):
    bring(log(1), "v1")
    week = {1: CITIES[2], 2: "Capital of", "x": CITIES[1], 9: "Capital of Fiji?"}
    said = bring(log(2, week), "v2")
    changed = next(key for key, prompt in prompts_of("v2").items() if prompt == "Capital of")
    assert prompts_of("v2") == {"quiz/1": CITIES[1], "quiz/2": CITIES[2], changed: "Capital of", "quiz/9": week[9]}
    assert all(output.text.endswith(output.case.prompt) for output in Output.objects.all())
    assert ("another id, found by their input: 2." in said, "became new cases: 1." in said) == (True, True)
    bring(log(3, week), "v3")
    assert prompts_of("v3") == prompts_of("v2")


def test_samples_are_found_beside_other_examples(bring):
    def with_examples(week, inputs):
        turns = [{"role": "user", "content": f"Example {week}?"}, {"role": "assistant", "content": "Yes."}]
        asked = [sample(id, text, input=[*turns, {"role": "user", "content": text}]) for id, text in inputs.items()]
        return inspect_log(*asked)

    bring(with_examples(1, CITIES), "v1")
    bring(with_examples(2, {1: CITIES[1], 2: CITIES[3], 3: CITIES[2]}), "v2")
    assert prompts_of("v2") == prompts_of("v1")
    assert all(output.text in output.case.prompt for output in Output.objects.all())


def test_the_same_file_again_adds_nothing_with_or_without_its_name(bring):
    bring(log(1), "v1"), bring(log(2), "v2")
    bring(log(2), "v2"), bring(log(2))
    assert Output.objects.count() == 6
    with pytest.raises(Invalid, match="give this one a name"):
        bring(log(3))


@pytest.mark.parametrize(
    ("content", "tool", "cause"),
    [
        (log(2), "V1", 'the study has "v1"; spell it so'),
        (log(2), " ", "give a name"),
        (log(2, model="lab/other"), "v1", "another model or other settings"),
        (log(2, system="Be a pirate."), "v1", "another model or other settings"),
        (promptfoo_results(result(), result(provider="lab:beta")), "v2", "one name cannot stand for two tools"),
        ([{"case": "quiz/1", "tool": tool, "text": tool} for tool in "ab"], "v2", "row 2.*two tools"),
    ],
)
def test_a_name_that_would_mix_tools_is_refused(bring, content, tool, cause):
    bring(log(1), "v1")
    with pytest.raises(Invalid, match=cause):
        bring(content, tool)
    assert Output.objects.count() == 3


def test_the_version_and_its_model_are_masked_and_a_plain_name_hides_no_plain_word(bring):
    one = {1: CITIES[1]}
    bring(log(1, one), "v1")
    bring(log(2, one, model="acme/zorblat-9", says="Zorblat of Kestrel: use API v2 now. Week"), "Kestrel v2")
    bring(log(3, one, says="Use API v2 in week 3. Week"), "week3")
    ann, texts = Person(Study.objects.get(), "ann"), set()
    while sheet := ann.next():
        texts |= {output["text"].partition(" Week")[0] for output in sheet["outputs"]}
        ann.send("skip", sheet)
    assert {"[name hidden] of [name hidden]: use API v2 now.", "Use API v2 in week 3."} < texts


REAL = [
    "real_logs/agent.eval",
    "real_logs/samples_knots_2026-12-30T06-01-32.303714.jsonl",
    "traces/genai.jsonl",
    "traces/langfuse.jsonl",
    pytest.param(SHARED / "formats/inspect/log_images.json", marks=needs_shared),
    pytest.param(SHARED / "formats/inspect/derived_zstd_2epochs_3scorers.eval", marks=needs_shared),
]


@pytest.mark.parametrize("name", REAL)
def test_a_real_log_joins_the_cases_that_it_made(bring, tmp_path, name):
    paths = (FORMATS / name,)
    if str(name).startswith("traces"):
        # These hold two models' traces.
        paths = (write(tmp_path, paths[0].read_text().replace("birch-2", "alder-1"), ".jsonl"),)
    bring(paths, "v1")
    cases = Case.objects.count()
    bring(paths, "v2")
    assert (prompts_of("v2"), Case.objects.count()) == (prompts_of("v1"), cases)
    assert Output.objects.filter(tool="v2").count() == Output.objects.count() / 2


def test_promptfoo_joins_with_another_template_and_order(bring):
    def results(template, *words):
        prompts = [{"raw": template.replace("{{word}}", word), "label": template} for word in words]
        rows = zip(words, prompts, strict=True)
        said = [{"vars": {"word": word}, "prompt": prompt, "response": {"output": word}} for word, prompt in rows]
        return promptfoo_results(*(result(place, **each) for place, each in enumerate(said)))

    bring(results("Be brief: {{word}}", "hello", "goodbye"), "v1")
    bring(results("Translate {{word}}, please", "goodbye", "hello"), "v2")
    assert prompts_of("v2") == prompts_of("v1")
    assert all(output.text == output.case.prompt for output in Output.objects.all())


ASKED = ["How do I get a refund for my order?", "Where is the parcel that I sent?", "Can I change my address later?"]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("id,prompt,response", "{id},{prompt},{text}"),
        ("prompt,answer", "{prompt},{text}"),
        ("id,prompt,model,output,date", "{id},{prompt},zorblat-9,{text},2026-01-0{week}"),
    ],
)
def test_a_sheet_joins_as_the_first_version_and_as_the_next(bring, header, row):
    def sheet(week, asked):
        said = "We are sorry to hear that and will look into it at once: {}"
        lines = [row.format(id=n, prompt=text, text=said.format(text), week=week) for n, text in enumerate(asked)]
        return "\n".join([header, *lines])

    uploads.founder("comparison", slug="study")
    bring(sheet(1, ASKED), "v1", ".csv")
    bring(sheet(2, [ASKED[1], ASKED[0], "Can I change my name and my address?"]), "v2", ".csv")
    assert (list_tools(Study.objects.get()), Output.objects.count(), Case.objects.count()) == (["v1", "v2"], 6, 4)
    assert all(output.text.endswith(output.case.prompt) for output in Output.objects.all())
    aliases = Study.objects.get().protocol.tools["v2"].aliases
    assert aliases == (("zorblat-9",) if "model" in header else None)


def test_a_sheet_of_ids_and_texts_alone_holds_the_versions_outputs(bring, tmp_path):
    start(tmp_path, "v1")
    bring("case,text\nc0,2 stars\nc1,2 stars again\n", "v2", ".csv")
    assert sorted(prompts_of("v2")) == ["c0", "c1"]


def test_an_accent_saved_apart_changes_no_input(bring, tmp_path):
    start(tmp_path, cases=0, outputs=[])
    for tool, word in (("v1", "caf\u00e9"), ("v2", "cafe\u0301")):
        bring(f"id,prompt,response\n1,Where is the {word} today?,It is just around the corner.\n", tool, ".csv")
    assert (Case.objects.count(), Output.objects.count()) == (1, 2)


def test_a_folder_joins_with_its_verdicts_and_may_move_the_baseline(tmp_path):
    def week(tool, **settings):
        rows = [row | {"tool": "bot"} for row in outputs(tool)]
        verdicts = [{"case": "c0", "question": "quality", "tool": "bot", "model": "judge", "label": 2}]
        folder = write_study(tmp_path, [QUALITY], 2, outputs=rows, predictions=verdicts, **settings)
        return import_folder(folder, tool=tool, accept_masking=True).study

    week("v1", decision={"baseline": "v1"}), week("v2"), week("v3")
    study = week("v4", decision={"baseline": "v2"}, tools={"v4": {"version": "4.0"}})
    assert sorted(Prediction.objects.values_list("item__output__tool", flat=True)) == ["v1", "v2", "v3", "v4"]
    assert sorted(map(stars, review(Person(study, "ann")))) == [[1, 2]] * 2 + [[2, 3]] * 2 + [[2, 4]] * 2
    assert Study.objects.get().protocol.tools["v4"].version == "4.0"


def test_a_named_version_reopens_a_closed_study_through_the_api(tmp_path):
    team = start(tmp_path, "v1")
    review(team.ann)
    team.ada.api("POST", "{study}/state", {"state": "closed"})
    files = {"week2.json": json.dumps(outputs("v2"))}
    assert uploads.post(team.ada, "{study}/uploads", files).status_code == 409
    upload = uploads.send(team.ada, files, tool="v2")
    assert (upload["preview"]["outlook"]["problems"], Study.objects.get().state) == ([], "closed")
    assert "2 stars" not in json.dumps(upload), "its sender could tell the version from the baseline"
    uploads.confirm(team.ada, upload)
    assert "The study was closed, and is open again for this version." in uploads.finished(team.ada, upload)["summary"]
    assert list(map(stars, review(team.ann))) == [[1, 2]] * 2


def test_a_closed_study_takes_nothing_else_under_a_name(tmp_path):
    team = start(tmp_path, "v1")
    team.ada.api("POST", "{study}/state", {"state": "closed"})
    join(team, tmp_path, "v1")
    with pytest.raises(Conflict, match="closed"):
        join(team, tmp_path, "v1", [{"case": "c9", "prompt": "A case?"}])
    assert Study.objects.get().state == "closed"


def test_undoing_a_version_frees_its_name_and_leaves_the_study_as_it_was(tmp_path):
    team = start(tmp_path, "v1", "v2")
    review(team.ann)
    team.ada.api("POST", "{study}/state", {"state": "closed"})
    join(team, tmp_path, "v3")
    undo_import(Study.objects.get(), None, 2)
    study = Study.objects.get()
    assert (study.state, study.protocol.tools, read_tool_versions(study).baseline) == ("closed", {}, "")
    join(team, tmp_path, "v3")
    assert list(map(stars, review(team.ann))) == [[1, 3]] * 2


def test_a_copy_without_cases_starts_with_no_versions(tmp_path):
    team = start(tmp_path, "v1")
    join(team, tmp_path, "v2")
    team.ada.api("POST", "{study}/unblinding", {"reason": "Week two."})
    User.objects.update(runs_site=True)
    assert team.ada.api("POST", "{study}/copies", {"title": "Next", "slug": "next"}).status_code == 201
    assert read_tool_versions(Study.objects.get(slug="next")).joined == {}


def test_the_summary_names_the_version_and_counts_the_cases_that_it_lacks(bring, tmp_path):
    start(tmp_path, "v1", cases=3)
    said = bring("id,output\nc0,Try again.\nc1,Call us.\n", "v2", ".csv")
    assert 'output as the outputs of "v2"' in said
    assert 'Cases of the baseline that "v2" has no output for: 1 of 3.' in said


@pytest.mark.parametrize("header", ["id,prompt,output", "ID,Question,Answer", "id,question,V2"])
def test_a_versions_outputs_may_be_numbers_or_letters(bring, tmp_path, header):
    rows = [{"case": f"{n:03}", "prompt": f"What is {n} times seven?"} for n in range(3)]
    start(tmp_path, cases=rows, outputs=[{"case": row["case"], "tool": "v1", "text": "7"} for row in rows])
    bring("\n".join([header, *(f"{n},{row['prompt']},{7 * n}" for n, row in enumerate(rows))]), "v2", ".csv")
    texts = dict(Output.objects.filter(tool="v2").values_list("case__key", "text"))
    assert (texts, Case.objects.count()) == ({"000": "0", "001": "7", "002": "14"}, 3)


def test_a_changed_reference_answer_is_refused_or_corrects_its_case(bring, tmp_path):
    def with_targets(week, *targets):
        made = log(week)
        return made | {"samples": [each | {"target": own} for each, own in zip(made["samples"], targets, strict=True)]}

    bring(with_targets(1, "Paris", "Cusco", "N'Djamena"), "v1")
    second = write(tmp_path, with_targets(2, "Paris", "Lima", "N'Djamena"), ".json")
    with pytest.raises(Invalid, match=r"differs in reference;.*--replace"):
        bring((second,), "v2")
    said = import_files([second], "study", tool="v2", accept_masking=True, replace_rows=True).lines()
    assert any("import them again" in line for line in said)
    bring((second,), "v2")
    assert list(Case.objects.order_by("key").values_list("prompt", "reference")) == list(
        zip(CITIES.values(), ["Paris", "Lima", "N'Djamena"], strict=True)
    )
    assert (len(prompts_of("v2")), Prediction.objects.filter(item__output__tool="v2").count()) == (3, 3)
