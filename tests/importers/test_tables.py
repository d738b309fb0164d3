from datetime import UTC, datetime

import pytest

from evaluations.importers.files import import_files
from evaluations.models import Answer, Case, Item, Output, Prediction, Ruling, Study
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY, Person, label, prediction
from tests.importers.support import places, problems, row_counts, statuses
from tests.shared import SHARED, needs_shared

OUTPUTS = [{"case": "c0", "tool": "x", "text": "Short."}, {"case": "c0", "tool": "y", "text": "A longer one."}]
TAGS = {"key": "faults", "prompt": "Faults", "type": "tags", "labels": ["too long", "rude"]}


@pytest.fixture
def add(tmp_path):
    def add(content, name="labels.csv", **options):
        (tmp_path / name).write_text(content)
        return import_files([tmp_path / name], "study", **options)

    return add


def test_cells_are_read_as_people_type_them(make_study, add):
    make_study(questions=[EVIDENCE, QUALITY, TAGS], outputs=OUTPUTS)
    summary = add(
        "case;question;tool;reviewer;label;origin;seconds;at\n"
        "c0;Audited;;ann; Not Located ;Human;12,5;14.03.2025\n"
        "c0;quality;x;ann;3,5;human;;\n"
        'c0;faults;;ann;["RUDE", "too_long"];human;;\n'
        "c0;audited;;bo;;human;;\n"
    )
    first, *rest = Answer.objects.order_by("pk")
    assert (first.label, first.seconds, first.at) == ("not_located", 12.5, datetime(2025, 3, 14, tzinfo=UTC))
    assert [answer.label for answer in rest] == ["3.5", '["too long", "rude"]']
    assert summary.empty_labels == 1


def test_a_point_before_three_digits_is_ambiguous_among_decimal_commas(make_study, add):
    make_study()
    sheet = "case;tool;text;seconds;cost\nc0;x;a;1.500;\nc0;y;b;2;{}\n"
    [problem] = problems(add, sheet.format("0,5"), "outputs.csv")
    assert places([problem]) == [("outputs.csv", 2, "seconds")]
    assert "row 3 has a decimal comma" in problem.cause
    add(sheet.format("0.5"), "outputs.csv")
    assert Output.objects.get(tool="x").seconds == 1.5


def test_a_column_settles_its_own_dates_commas_and_missing_values(make_study, add):
    make_study(questions=[EVIDENCE, QUALITY], outputs=OUTPUTS)
    summary = add(
        "case;question;tool;reviewer;label;origin;seconds;at;note\n"
        "c0;quality;x;NA;5;human;1,234;02.04.2025 09:30;None\n"
        "c0;quality;x;bo;NA;human;NA;NA;\n"
        "c0;quality;x;cy;4;human;0,5;21.03.25;\n"
        "c0;quality;x;di;4;human;#N/A;;\n"
    )
    first, second, third = Answer.objects.order_by("pk")
    assert (first.reviewer.name, first.note, first.seconds) == ("NA", "None", 1.234)
    assert (first.at, second.at) == (datetime(2025, 4, 2, 9, 30, tzinfo=UTC), datetime(2025, 3, 21, tzinfo=UTC))
    assert (third.seconds, summary.empty_labels) == (None, 1)


def test_a_column_with_two_habits_or_none_settles_nothing_and_hides_no_other_mistake(make_study, add):
    make_study()
    rows = ["02/04/2025,", '14/03/2025,"1,234"', "03/14/2025,", "ragged"]
    sheet = "".join(f"c0,audited,r{number},ambiguous,human,{row}\n" for number, row in enumerate(rows))
    found = problems(add, "case,question,reviewer,label,origin,at,seconds\n" + sheet, "labels.csv")
    assert places(found) == [("labels.csv", 2, "at"), ("labels.csv", 3, "seconds"), ("labels.csv", 5, "")]


def test_a_word_for_no_error_is_no_failure(make_study, add):
    make_study()
    add("case,tool,text,error\nc0,x,a,NA\nc0,y,,None\nc0,z,half,timed out\n", "outputs.csv")
    assert dict(Output.objects.values_list("tool", "error")) == {"x": "", "y": "None", "z": "timed out"}
    add(
        '[{"case": "c0", "question": "audited", "model": "m", "label": "ambiguous", "error": false}]',
        "predictions.json",
    )
    assert Prediction.objects.values_list("label", "error").get() == ("ambiguous", "")


def test_a_name_is_the_same_however_its_accents_are_stored(make_study, add):
    one, two = "Zo\u00eb", "Zoe\u0308"
    question = {**CORRECT, "key": one, "labels": [one, "no"], "pass": []}
    cases = [{"case": two, "text": "a"}, {"case": "b", "text": "b", "family": one}]
    outputs = [{"case": one, "tool": two, "text": "a"}, {"case": "b", "tool": one, "text": "b"}]
    make_study(questions=[question], cases=cases, outputs=outputs)
    add(f"case,question,tool,reviewer,label\n{one},{two},{one},{two},{two}\nb,{one},{two},{one},no\n", origin="human")
    assert set(Case.objects.values_list("family", "outputs__tool")) == {(one, two)}
    assert set(Answer.objects.values_list("reviewer__name", "label")) == {(one, one), (one, "no")}
    [problem] = problems(add, "case,tool,text\nb,x,a\nb,ｘ,b\n", "outputs.csv")
    assert "use one spelling" in problem.cause


def test_the_code_page_of_documents_is_named_once(make_study, tmp_path):
    make_study()
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for path in paths:
        path.write_bytes("Привет".encode("cp1251"))
    assert "".join(import_files(paths, "study").lines()).count("was read as Windows-1251") == 1


def test_the_origin_is_never_assumed(make_study, add):
    make_study()
    rows = "case,question,reviewer,label\nc0,audited,ann,documented\n"
    assert "--origin" in problems(add, rows, "first round.csv")[0].cause
    add(rows, "first round.csv", origin="rule")
    assert Answer.objects.get().origin == "rule"


def test_a_table_is_told_by_its_columns_or_refused(make_study, add):
    make_study()
    assert add("case,tool,text\nc0,x,Yes\n", "run.csv").added["outputs"] == 1
    assert "--origin" in problems(add, "case,question,text,label\nc0,audited,t,documented\n", "mine.csv")[0].cause


def test_a_tool_or_run_spelled_another_way_is_not_a_new_one(make_study, add):
    make_study(outputs=OUTPUTS)
    assert add("case,tool,run,text\nc0,x,1.0,Short.\n", "outputs.csv").known["outputs"] == 1
    [problem] = problems(add, "case,tool,run,text\nc0,X,2,Again.\n", "outputs.csv")
    assert problem.cause == '"X" is spelled "x" elsewhere; use one spelling'


def test_a_prediction_outside_the_labels_is_kept_as_written(make_study):
    make_study(cases=2, predictions=[prediction("c0", "Not Located"), prediction("c1", "Probably So")])
    assert list(Prediction.objects.order_by("pk").values_list("label", flat=True)) == ["not_located", "Probably So"]


def test_spans_point_into_the_output_or_else_the_text_or_prompt(make_study, add):
    make_study(questions=[EVIDENCE, CORRECT], cases=[{"case": "c0", "prompt": "😀😀 audit  done"}], outputs=OUTPUTS)
    header = "case,question,tool,reviewer,label,origin,quote,spans\n"
    add(header + "c0,audited,,ann,documented,human,audit done,\nc0,correct,y,ann,yes,human,longer,\n")
    assert list(Answer.objects.order_by("pk").values_list("spans", flat=True)) == [[[3, 14]], [[2, 8]]]
    bad = (
        header
        + 'c0,correct,x,bo,yes,human,,"[[0, 7]]"\nc0,correct,x,cy,yes,human,longer,\nc0,correct,x,di,yes,human,,3-8\n'
    )
    assert [place[1:] for place in places(problems(add, bad))] == [(2, "spans"), (3, "quote"), (4, "spans")]


def test_a_preference_is_stored_for_the_older_output(make_study):
    pair = {"question": "best", "tool": "y", "other_tool": "x"}
    labels = [label("c0", name, said, **pair) for name, said in [("ann", "win"), ("bo", "tie"), ("cy", "none")]]
    make_study(questions=[BEST], outputs=OUTPUTS, labels=labels, predictions=[prediction("c0", "loss", **pair)])
    assert Item.objects.get().output == Output.objects.get(tool="x")
    assert list(Answer.objects.order_by("pk").values_list("label", "picked")) == [
        ("loss", ""),
        ("tie", ""),
        ("tie", "none"),
    ]
    assert Prediction.objects.get().label == "win"


def test_a_label_needs_an_output_to_judge(make_study, add):
    make_study(questions=[CORRECT], outputs=[{"case": "c0", "tool": "x", "error": "Timed out"}])
    rows = "".join(f"c0,correct,{tool},ann,yes,human\n" for tool in ("", "x", "z"))
    causes = [problem.cause for problem in problems(add, "case,question,tool,reviewer,label,origin\n" + rows)]
    assert [
        word in cause for word, cause in zip(["name the tool", "failed", "no output from"], causes, strict=True)
    ] == [True] * 3


def test_a_ruling_settles_its_item_and_knows_its_own_reviewer(make_study):
    labels = [
        label("c0", "bo", "ambiguous", stage="Ruling", note="Both."),
        label("c0", "ann", "documented"),
        label("c0", "bo", "not_located"),
    ]
    study = make_study(labels=labels)
    assert statuses(study) == {"adjudicated": 1}
    assert Ruling.objects.values_list("reason", "by_own_reviewer").get() == ("Both.", True)


def test_what_was_suggested_is_unknown_unless_a_column_says(make_study):
    labels = [
        label("c0", "ann", "documented", stage="revised"),
        label("c0", "bo", "documented", stage="assisted", suggestion="Ambiguous"),
    ]
    make_study(labels=labels)
    assert list(Answer.objects.order_by("pk").values_list("suggestion", flat=True)) == [None, "ambiguous"]


def test_an_imported_reviewer_who_joins_is_known_in_any_letter_case(make_study):
    study = make_study(labels=[label("c0", "émile", "ambiguous")])
    assert Person(study, "Émile").member == Answer.objects.get().reviewer


def test_a_member_whose_answers_are_imported_is_not_asked_again(make_team, add):
    team = make_team()
    ann = team.ann
    add("case,question,reviewer,label,origin\nc0,audited,ann,documented,human\n")
    assert (ann.next(), team.bo.next() is not None) == (None, True)


@needs_shared
@pytest.mark.parametrize("name", ["inspect/log_streaming.eval", "label-studio/two_reviewers_snapshot.json"])
def test_another_tools_file_starts_a_study(db, name):
    summary = import_files([SHARED / "formats" / name], "theirs", origin="model")
    assert (Study.objects.get().state, summary.created) == ("open", True)
    assert summary.added["cases"] == Case.objects.count() > 0
    before = row_counts()
    import_files([SHARED / "formats" / name], "theirs", origin="model")
    assert row_counts() == before


def test_labels_under_a_members_name_are_theirs_and_the_summary_says_so(make_team, tmp_path):
    team = make_team()
    member, sheet = team.ann.member, tmp_path / "labels.csv"
    sheet.write_text("case,question,reviewer,label\nc0,audited,ANN,not_located\nc0,audited,Zoe,not_located\n")
    [note] = import_files([sheet], team.study.slug, origin="human").notes
    assert (note.startswith('Labels by "ann" count as'), Answer.objects.filter(reviewer=member).count()) == (True, 1)
