import re

import pytest

from evaluations.blinding import exposures
from evaluations.models import Case, User
from evaluations.references.anonymity import NameRemover
from evaluations.references.freeze import freeze_to_folder
from tests.cast import EVIDENCE, label

NAMES = ("Zoë Okafor", "m.quill@example.org", "annotator_7", "田中", "a")


@pytest.mark.parametrize(
    ("note", "copied"),
    [
        ("As ZOE OKAFOR said, Zoë's right.", "As [reviewer] said, [reviewer]'s right."),
        ("Ask m.quill@example.org or Quill.", "Ask [reviewer] or [reviewer]."),
        ("annotator_7 is an annotator, a 7th.", "[reviewer] is an annotator, a 7th."),
        ("田中さんと同じ", "[reviewer]さんと同じ"),
        ("Zoetrope, tranquill.", "Zoetrope, tranquill."),
    ],
)
def test_names_are_taken_out_and_other_words_stay(make_study, note, copied):
    study = make_study(labels=[label("c0", name, "documented") for name in NAMES])
    assert NameRemover(study)(note) == copied


def test_no_file_of_a_set_names_a_reviewer(make_team, tmp_path):
    note = "Okafor told lee, who is leland@example.org."
    labels = [label(key, "Zoë Okafor", "documented", note=note) for key in ("c0", "c1")]
    labels += [label(key, "b", "not_located") for key in ("c0", "c1")]
    labels += [label("c0", "b", note, question="remark")]
    team = make_team(questions=[EVIDENCE, {"key": "remark", "prompt": "Any?", "type": "text"}], cases=3, labels=labels)
    ruled, kept = team.lee.pending()
    User.objects.filter(username="lee").update(email="leland@example.org")
    assert team.lee.rule(ruled, label="not_located", reason=note).status_code == 201
    assert team.lee.rule(kept, action="keep", reason=note).status_code == 201
    Case.objects.filter(key="c2").update(exclusion=note)
    exposures.unblind(team.ada.member, note)
    freeze_to_folder(team.study, tmp_path / "set")
    files = {path.name: path.read_text() for path in (tmp_path / "set").iterdir()}
    assert [name for name, text in files.items() if re.search(r"Okafor|\blee\b|leland", text)] == []
    assert files["answers.jsonl"].count("[reviewer] told [reviewer], who is [reviewer].") == 3
