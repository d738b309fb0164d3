from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from evaluations.formats import limits
from evaluations.importers.recovery import sweep_imports
from evaluations.models import Answer, Batch, Case, Output, Prediction, Question, Study, Upload
from evaluations.uploads import workflow
from tests.cast import Person, write_study
from tests.jobs.running import run_due
from tests.uploads.support import as_files, bring, confirm, finished, founder, post, send, zipped

pytestmark = pytest.mark.django_db

WIDE = "Question;Category;Alder;Birch\nWhat is 2+2?;sums;4;five\nName a colour.;words;Red;\n"


def roles(upload):
    return {column["header"]: column["role"] for column in upload["preview"]["tables"][0]["columns"]}


def test_one_sheet_with_no_ids_and_a_column_for_each_tool(stored_files):
    ada = founder("comparison")
    upload = send(ada, {"answers.csv": WIDE})
    assert roles(upload) == {"Question": "prompt", "Category": "", "Alder": "each_tool", "Birch": "each_tool"}
    assert not Case.objects.exists()
    confirm(ada, upload)
    assert any("empty cells" in line and line.endswith(": 1.") for line in finished(ada, upload)["summary"])
    assert set(Output.objects.values_list("case__prompt", "case__metadata__category", "tool", "text")) == {
        ("What is 2+2?", "sums", "Alder", "4"),
        ("What is 2+2?", "sums", "Birch", "five"),
        ("Name a colour.", "words", "Alder", "Red"),
    }
    assert stored_files() == []


def test_a_sheet_that_only_names_cases_is_pointed_out_and_refused_once():
    ada = founder("comparison")
    upload = send(ada, {"answers.csv": "id,Alder,Birch\na,4,five\nb,Red,Blue"})
    address = f"/s/{ada.slug}/setup/uploads/{upload['id']}"
    assert "Set one column to" in ada.pages.get(address).text
    confirm(ada, upload)
    [problem] = finished(ada, upload)["problems"]
    assert problem.startswith("answers.csv: The study has none of these cases.")
    bring(ada, {"cases.csv": "id,prompt\na,What is 2+2?\nb,Name a colour."})
    assert "Set one column to" not in ada.pages.get(address).text
    confirm(ada, upload)
    assert finished(ada, upload)["summary"][0] == 'Added 4 outputs to "a-study".'


def test_the_preview_shows_outputs_only_as_reviewers_get_them():
    preview = send(founder("comparison"), {"answers.csv": WIDE})["preview"]
    parts = preview.pop("outlook")["first_case"]
    assert [part["title"] for part in parts] == ["Prompt", "Output A", "Output B"]
    assert {part["text"] for part in parts} == {"What is 2+2?", "4", "five"}
    assert [cell for cell in ("five", "Red", "sums") if cell in str(preview)] == []


def test_made_ids_survive_sorting_and_new_rows():
    ada = founder()
    bring(ada, {"a.csv": "Text\nOne.\nTwo.\n"})
    bring(ada, {"b.csv": "Text\nThree.\nTwo.\nOne.\n"})
    assert sorted(Case.objects.values_list("document__text", flat=True)) == ["One.", "Three.", "Two."]


def test_a_long_sheet_of_outputs_brings_its_cases():
    bring(founder("comparison"), {"runs.csv": "prompt,model,response\nWhy?,a,So.\nWhy?,b,Thus.\n"})
    assert (Case.objects.count(), set(Output.objects.values_list("tool", "text"))) == (
        1,
        {("a", "So."), ("b", "Thus.")},
    )


def test_a_column_for_each_reviewer_needs_an_origin():
    ada = founder()
    upload = send(ada, {"coded.csv": "id,text,Ann,Bo\n1,A text.,Documented,not located\n2,Another.,ambiguous,\n"})
    assert "who made these labels" in confirm(ada, upload).json()["detail"]
    confirm(ada, upload, origin="model")
    assert finished(ada, upload)["state"] == "done"
    assert set(Answer.objects.values_list("item__case__key", "reviewer__name", "label", "origin")) == {
        ("1", "Ann", "documented", "model"),
        ("1", "Bo", "not_located", "model"),
        ("2", "Ann", "ambiguous", "model"),
    }


def test_a_column_for_each_question_is_named_by_key_or_wording():
    ada = founder()
    ada.api("POST", "{study}/questions", {"key": "tone", "prompt": "How warm?", "type": "scale"})
    sheet = "id;text;Coder;purpose;How warm?\n1;A text.;Ann;ambiguous;2,5\n1;A text.;Bo;not_located;4\n"
    assert bring(ada, {"coded.csv": sheet}, origin="model")["problems"] == []
    assert set(Answer.objects.values_list("reviewer__name", "item__question__key", "label")) == {
        *(
            ("Ann", "purpose", "ambiguous"),
            ("Ann", "tone", "2.5"),
            ("Bo", "purpose", "not_located"),
            ("Bo", "tone", "4"),
        )
    }


def test_a_judges_column_becomes_predictions_about_the_one_output():
    assert bring(founder("scorer"), {"s.csv": "prompt,output,judge\nWhy?,So.,Yes\n"})["problems"] == []
    assert list(Prediction.objects.values_list("item__output__text", "model_run__model", "label")) == [
        ("So.", "judge", "yes")
    ]


def test_a_failed_import_names_the_row_and_can_be_corrected():
    ada = founder()
    upload = bring(ada, {"t.csv": "id,text,real\n1,Same id.,x\n1,Other text.,y\n"})
    assert upload["problems"] == ["t.csv, row 3: row 2 has the same case, but differs in metadata and text"]
    assert not Case.everything.exists()
    confirm(ada, upload, tables=[{"table": "cases", "columns": {"real": "case", "text": "text"}}])
    assert finished(ada, upload)["state"] == "done"
    assert dict(Case.objects.values_list("key", "metadata")) == {"x": {"id": "1"}, "y": {"id": "1"}}


def test_an_encoding_can_be_given():
    ada = founder()
    upload = send(ada, {"t.csv": "text\nЗдравствуйте. Это письмо.\n".encode("cp1251")})
    assert ada.api("PATCH", f"{{study}}/uploads/{upload['id']}", {"encoding": "nonsense"}).status_code == 400
    ada.api("PATCH", f"{{study}}/uploads/{upload['id']}", {"encoding": "cp1251"})
    run_due()
    confirm(ada, upload)
    run_due()
    assert Case.objects.get().document.text == "Здравствуйте. Это письмо."


def test_documents_become_cases_singly_or_zipped():
    archive = zipped({"all/a.md": "A.", "all/sub/a.txt": "B.", "all/logo.gif": "x", "all/broken.pdf": "%PDF-x"})
    summary = bring(founder(), {"one.txt": "One.", "all.zip": archive})["summary"]
    assert dict(Case.objects.values_list("key", "document__text")) == {
        "one": "One.",
        "a": "A.",
        "sub/a": "B.",
        "broken": "",
    }
    assert {"Not read: logo.gif.", "broken.pdf could not be read. The PDF is damaged."} <= set(summary)


@pytest.mark.parametrize("sheet", ["ID;File name\nA;C:\\Users\\me\\a.TXT\n", "id;split\nA;test\n"])
def test_a_sheet_finds_its_documents_however_it_spells_them(sheet):
    summary = bring(founder(), {"list.csv": sheet, "d.zip": zipped({"x/a.txt": "A.", "y/b.txt": "B."})})["summary"]
    assert list(Case.objects.values_list("key", "document__text")) == [("A", "A.")]
    assert "Not read: y/b.txt." in summary


def test_a_file_cell_cannot_leave_the_upload():
    upload = bring(founder(), {"list.csv": "id,file\n1,../list.csv\n", "a.txt": "A."})
    assert upload["problems"] == ["list.csv, row 2, file: the file '../list.csv' is outside the study's folder"]


def test_cancelling_before_the_job_starts_leaves_nothing(stored_files):
    ada = founder()
    upload = send(ada, {"a.txt": "A."})
    confirm(ada, upload)
    assert ada.api("DELETE", f"{{study}}/uploads/{upload['id']}").status_code == 204
    run_due()
    assert (Upload.objects.count(), Case.everything.count(), stored_files()) == (0, 0, [])


def test_cancelling_halfway_leaves_nothing(stored_files, monkeypatch):
    monkeypatch.setattr("evaluations.importers.load.CHUNK_ROWS", 10)
    ada = founder()
    confirm(ada, send(ada, {"a.csv": "text\n" + "".join(f"Text {number}\n" for number in range(50))}))
    written = []

    def cancel_once_rows_are_written(execute, sql, *rest):
        result = execute(sql, *rest)
        # Each of an import's transactions begins by looking at its batch.
        if not written and '"evaluations_batch"."discarding"' in sql and Case.everything.exists():
            written.append(sql)
            workflow.cancel(Upload.objects.get())
        return result

    with connection.execute_wrapper(cancel_once_rows_are_written):
        run_due()
    assert written
    assert (Upload.objects.count(), Case.everything.count(), Batch.objects.count(), stored_files()) == (0, 0, 0, [])


def test_an_upload_past_a_limit_is_refused_and_leaves_nothing(stored_files):
    ada = founder()
    many = post(ada, "{study}/uploads", {f"{number}.txt": "A." for number in range(limits.UPLOAD_FILES + 1)})
    large = ada.pages.post(f"/s/{ada.slug}/setup/uploads/", CONTENT_LENGTH=str(limits.REQUEST_BYTES + 1))
    assert (many.json()["detail"], large.status_code) == (limits.UPLOAD_TOO_MANY, 413)
    assert (Upload.objects.count(), stored_files()) == (0, [])


def test_a_table_past_a_limit_is_removed_at_once(stored_files):
    upload = send(founder(), {"wide.csv": ",".join(f"c{number}" for number in range(limits.COLUMNS + 1))})
    assert (upload["problems"], stored_files()) == (["wide.csv: there are more columns than the limit of 2,000"], [])


def test_files_that_were_left_go_after_a_day_or_with_their_study(stored_files, django_capture_on_commit_callbacks):
    ada = founder()
    send(ada, {"old.txt": "A."})
    Upload.objects.update(created_at=F("created_at") - timedelta(hours=25))
    send(ada, {"new.txt": "B."})
    sweep_imports()
    run_due()
    assert (Upload.objects.get().names, len(stored_files())) == (["new.txt"], 1)
    with django_capture_on_commit_callbacks(execute=True):
        ada.api("DELETE", f"{{study}}?confirm={ada.slug}")
        run_due()
    assert stored_files() == []


def test_another_admin_cannot_see_an_upload():
    upload = send(founder(), {"a.txt": "A."})
    other = Person(Study.objects.get(), "other", "admin")
    assert other.api("GET", f"{{study}}/uploads/{upload['id']}").status_code == 404


def test_a_zipped_study_folder_becomes_a_draft(tmp_path, stored_files):
    ada = founder()
    archive = zipped({f"mine/{path.name}": path.read_bytes() for path in write_study(tmp_path, cases=2).iterdir()})
    assert "it is a whole study" in send(ada, {"s.zip": archive})["problems"][0]
    upload = post(ada, "uploads", {"s.zip": archive}, slug="fresh").json()
    run_due()
    assert ada.api("GET", f"uploads/{upload['id']}").json()["study"] == "fresh"
    assert (Study.objects.get(slug="fresh").state, Case.objects.count()) == ("draft", 2)
    assert Question.objects.filter(study__slug="fresh").count() == 1


def test_labels_that_come_again_are_no_problem_before_their_origin_is_chosen(stored_files):
    ada, sheet = founder("comparison"), "prompt,model,output,rater,correct\nName a fruit.,north,A lime.,r1,yes\n"
    assert bring(ada, {"first.csv": sheet}, origin="rule")["state"] == "done"
    outlook = send(ada, {"more.csv": f"{sheet}Name a fruit.,north,A lime.,r2,no\n"})["preview"]["outlook"]
    assert (outlook["problems"], outlook["adds"]) == ([], {"labels": 1})


@pytest.mark.parametrize(("headers", "is_asked"), [("Birch,Alder", True), ("Birch answer,Alder answer", False)])
def test_the_page_asks_before_it_shows_columns_that_no_header_vouches_for(db, headers, is_asked):
    ada = founder("comparison")
    rows = "".join(f"What is {n} for?,It is the {n}th of its kind.,Nobody knows what {n} is for.\n" for n in range(6))
    sent = ada.pages.post(f"/s/{ada.slug}/setup/uploads/", {"files": as_files({"a.csv": f"prompt,{headers}\n{rows}"})})
    run_due()
    page = ada.pages.get(sent.url).text
    assert ("May reviewers read" in page, "Yes, import" in page) == (is_asked, is_asked)
