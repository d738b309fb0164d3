"""0.1.0 kept columns named `messages` and `images` as metadata. They stay hidden through an export."""

import pytest

from evaluations.exports.study_folder import export_folder
from evaluations.formats.writers import Format
from evaluations.importers.folder import import_folder
from evaluations.models import Case, Output
from tests.cast import CORRECT, TEXT, write_study

pytestmark = pytest.mark.django_db

ASKED = [{"role": "system", "content": "You are Alder."}, {"role": "user", "content": "Is a fee due?"}]
ANSWERED = [*ASKED, {"role": "assistant", "content": "No."}]


def shown(study):
    cases = Case.objects.filter(study=study).order_by("key").values_list("prompt", "parts", "policy")
    return [*cases, *Output.objects.filter(study=study).order_by("tool").values_list("text", "parts", "preamble")]


def test_an_export_of_the_first_release_keeps_them_as_metadata(tmp_path):
    hidden = {"messages": ASKED, "images": "gone.png"}
    folder = write_study(
        tmp_path,
        [CORRECT],
        [{"case": "a", "prompt": "Is a fee due?", **hidden}, {"case": "b", "text": TEXT, **hidden}],
        outputs=[{"case": "a", "tool": "alder", "text": "No.", "messages": ANSWERED}],
    )
    (folder / "history.jsonl").write_text('{"entry": "role", "reviewer": "ann", "role": "annotator"}\n')
    study = import_folder(folder).study
    assert shown(study) == [("Is a fee due?", [], ""), ("", [], ""), ("No.", [], [])]
    assert [case.metadata for case in Case.objects.all()] == [hidden, hidden]
    assert Output.objects.get().metadata == {"messages": ANSWERED}


@pytest.mark.parametrize("kind", [Format.JSONL, Format.CSV])
@pytest.mark.parametrize("messages", [ANSWERED, "See the thread"])
def test_a_stored_study_that_has_them_is_copied_by_its_export(make_study, tmp_path, kind, messages):
    outputs = [{"case": "c0", "tool": "alder", "error": "Timed out"}, {"case": "c0", "tool": "birch", "text": "Yes."}]
    study = make_study(questions=[CORRECT], outputs=outputs)
    for table in (Case, Output):
        table.objects.update(metadata={"messages": messages, "images": "gone.png"})
    export_folder(study, tmp_path / "out", kind)
    copy = import_folder(tmp_path / "out", "copy").study
    assert shown(copy) == shown(study)
    for row in (*Case.objects.filter(study=copy), *Output.objects.filter(study=copy)):
        assert row.metadata.keys() == {"messages", "images"}
