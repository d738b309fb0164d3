import pytest

from tests.cast import CORRECT, write_study
from tests.shared import SHARED, needs_shared


@needs_shared
@pytest.mark.slow
def test_two_logs_give_a_blind_comparison_for_one_reviewer(site):
    logs = [SHARED / "formats" / "inspect" / name for name in ("popularity_scored.eval", "popularity_unscored.eval")]
    site.run("import", *logs, "--study", "x")
    site.invite("ann", "x", "annotator")
    reply = site.api("ann").post("studies/x/next")
    assert reply.json()["outputs"]
    assert "gpt" not in reply.text.lower()
    counts = "print(Study.objects.get().protocol.reviewers, Output.objects.count(), Prediction.objects.count())"
    assert site.python(counts) == "1 20 10"


def test_the_command_takes_a_wide_sheet_and_documents(idle_site, tmp_path):
    idle_site.run("import", write_study(tmp_path, questions=[CORRECT], cases=0))
    (tmp_path / "wide.csv").write_text("Ask;Topic;Alder;Birch\nWhy?;t;So.;Thus.\n")
    (tmp_path / "letter.md").write_text("A letter.")
    options = ["--study", "study", "--wide", "tool", "--column", "Ask=prompt", "--column", "Topic="]
    printed = idle_site.run("import", tmp_path / "wide.csv", tmp_path / "letter.md", *options).stdout
    assert 'Added 2 cases, 2 outputs to "study".' in printed
    assert "Ask as prompt; Topic as hidden metadata; Alder, Birch as one column per tool" in printed


def test_a_command_ends_well_in_a_locale_without_its_letters(idle_site, tmp_path):
    idle_site.run("import", write_study(tmp_path, questions=[CORRECT], cases=0))
    (tmp_path / "wide.csv").write_text("prompt;Zoë;Birch\nWhy?;So.;Thus.\n")
    idle_site.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    printed = idle_site.run("import", tmp_path / "wide.csv", "--study", "study", "--wide", "tool").stdout
    assert "Zoë, Birch as one column per tool" in printed
    # The database was closed, so its one file is whole.
    assert [each.name for each in idle_site.data.glob("*.sqlite3*")] == ["blindreview.sqlite3"]
