"""An import that closes its study, for a review that was done elsewhere."""

import pytest

from evaluations.errors import Conflict
from evaluations.exports.study_folder import export_folder
from evaluations.importers import run
from evaluations.importers.files import import_files
from evaluations.importers.folder import import_folder
from evaluations.models import Answer, Event, Study
from tests.cast import label, write_study
from tests.importers.support import row_counts
from tests.jobs.running import run_due
from tests.uploads.support import bring, founder, post, send, zipped

pytestmark = pytest.mark.django_db
LABELS = [label("c0", "sim", "not_located")]
SHEET = {"labels.csv": "case,question,reviewer,label,origin\nc0,audited,sim,not_located,human\n"}


def state(slug="study"):
    return Study.objects.get(slug=slug).state


def closings():
    return list(Event.objects.filter(action="study.closed").values_list("actor__name", flat=True))


def test_a_new_study_is_closed_and_a_repeat_changes_nothing(tmp_path):
    tools = [{"case": "c0", "tool": "Larkspur", "text": "I am Larkspur."}]
    folder = write_study(tmp_path, cases=2, labels=LABELS, outputs=tools)
    assert "The study is closed on the labels that it has." in import_folder(folder, finished=True).lines()
    before = row_counts()
    assert import_folder(folder, finished=True).lines()[0] == 'Nothing new for "study".'
    with pytest.raises(Conflict, match="Reopen it"):
        import_folder(write_study(tmp_path, cases=3, labels=LABELS), finished=True)
    assert (state(), closings(), row_counts()) == ("closed", [None], before)


@pytest.mark.parametrize("known", [[], LABELS])
def test_a_later_import_closes_the_study_even_if_its_labels_are_there(make_study, tmp_path, known):
    make_study(labels=known)
    (tmp_path / "labels.csv").write_text(SHEET["labels.csv"])
    import_files([tmp_path / "labels.csv"], "study", finished=True)
    assert (state(), Answer.objects.count()) == ("closed", 1)


def test_a_study_without_labels_stays_open(tmp_path):
    summary = import_folder(write_study(tmp_path), finished=True)
    assert (state(), summary.lines()[-1]) == ("open", "The study was not closed, because it has no labels.")


def test_an_import_that_dies_after_its_rows_appear_still_closes(tmp_path, monkeypatch):
    folder = write_study(tmp_path, labels=LABELS)
    with monkeypatch.context() as patch:
        patch.setattr(run, "follow_up_import", lambda batch: None)
        import_folder(folder, finished=True)
    with run.import_lock("study"):
        assert (state(), closings()) == ("closed", [None])


def test_an_export_is_imported_in_the_state_that_it_had(make_team, tmp_path):
    team = make_team(labels=LABELS)
    for wanted in ("closed", "open"):
        team.ada.api("POST", "{study}/state", {"state": wanted})
        export_folder(Study.objects.get(slug="study"), tmp_path / wanted)
        for _ in range(2):
            import_folder(tmp_path / wanted, wanted)
        assert state(wanted) == wanted


def test_the_api_closes_a_draft_in_its_senders_name(tmp_path):
    ada = founder("blank")
    ada.api("POST", "{study}/questions", {"key": "audited", "prompt": "Audited", "type": "evidence"})
    bring(ada, {"cases.csv": "case,text\nc0,Words.\n"})
    assert bring(ada, SHEET, finished=True)["state"] == "done"
    assert (state(ada.slug), closings()) == ("closed", ["ada"])
    archive = {
        "s.zip": zipped({each.name: each.read_text() for each in write_study(tmp_path, labels=LABELS).iterdir()})
    }
    assert post(ada, "uploads", archive, finished="perhaps").status_code == 400
    post(ada, "uploads", archive, finished="true")
    run_due()
    assert state() == "closed"


@pytest.mark.parametrize(("answer", "expected"), [("yes", "closed"), ("no", "open")])
def test_the_page_asks_when_an_upload_brings_labels(make_team, answer, expected):
    ada = make_team().ada
    cases, labels = (send(ada, files) for files in ({"cases.csv": "case,text\nc1,Words.\n"}, SHEET))
    address = "/s/study/setup/uploads/{id}".format_map
    assert "Is the review finished?" not in ada.pages.get(address(cases)).text
    assert "Is the review finished?" in ada.pages.get(address(labels)).text
    roles = [column["role"] for column in labels["preview"]["tables"][0]["columns"]]
    form = {"action": "import", "table-0": "labels", "shown-0": "labels", "role-0": roles, "finished": answer}
    assert ada.pages.post(address(labels), form).status_code == 302
    run_due()
    assert (state(), Answer.objects.count()) == (expected, 1)
