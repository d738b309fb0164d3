"""Every real file in ../shared/formats, through an upload into a new study."""

import json

import pytest

from evaluations.models import Answer, Case, Output, Prediction, Question
from tests.shared import SHARED, needs_shared
from tests.uploads.support import bring, confirm, finished, founder, launch, send

pytestmark = [pytest.mark.django_db, needs_shared]

FORMATS = SHARED / "formats"
# Cases, outputs, predictions and labels; or words of the refusal.
LOGS = {
    "inspect/cancelled_no_samples.json": "holds no samples",
    "inspect/cancelled_popularity.json": (3, 3, 3, 0),
    "inspect/data_arc_qwen.json": (3, 3, 3, 0),
    "inspect/data_arc_sonnet.json": (5, 5, 5, 0),
    "inspect/derived_zstd_2epochs_3scorers.eval": (2, 4, 12, 0),
    "inspect/log_formats.eval": (1, 1, 1, 0),
    "inspect/log_formats.json": (1, 1, 1, 0),
    "inspect/log_images.json": (1, 1, 1, 0),
    "inspect/log_message_deduplication.eval": (1, 1, 1, 0),
    "inspect/mmlu-summary-choices.eval": (1, 1, 1, 0),
    "inspect/log_streaming.eval": (2, 4, 4, 0),
    "inspect/popularity_scored.eval": (10, 10, 10, 0),
    "inspect/popularity_unscored.eval": (10, 10, 0, 0),
    "promptfoo/v1_simple_cli.json": (4, 8, 0, 0),
    "promptfoo/v2_node_package.json": (2, 16, 16, 0),
    "promptfoo/v2_replicate_llama2.json": (5, 10, 0, 0),
    "promptfoo/v3_sample_export.json": (2, 4, 18, 0),
    "label-studio/sdk_choices.json": (1, 0, 0, 1),
    "label-studio/sdk_choices_history.json": (1, 0, 0, 1),
    "label-studio/sdk_images_with_predictions.json": "only rectanglelabels",
    "label-studio/two_reviewers_default.json": (6, 0, 0, 9),
    "label-studio/two_reviewers_snapshot.json": (6, 0, 6, 9),
    "lm-eval/*_2026*": (10, 10, 10, 0),
    "lm-eval/results*": "holds only totals",
}
FAILURES = {
    "empty": "The document has no text.",
    "libreoffice-writer-password": "The PDF is protected by a password.",
}


def files(*patterns):
    found = (path for pattern in patterns for path in sorted(FORMATS.glob(pattern)))
    return {path.name: path.read_bytes() for path in found}


def test_every_log_is_listed():
    folders = ("inspect", "promptfoo", "label-studio")
    found = {f"{path.parent.name}/{path.name}" for folder in folders for path in (FORMATS / folder).iterdir()}
    assert {name for name in found if name.endswith(("json", "eval"))} - LOGS.keys() == {"inspect/expected.json"}


@pytest.mark.parametrize(("pattern", "expected"), LOGS.items())
@pytest.mark.slow
def test_a_log_is_ready_for_review_or_its_fault_is_named(pattern, expected):
    ada = founder("comparison")
    upload = bring(ada, files(pattern), origin="model")
    if isinstance(expected, str):
        assert expected in upload["problems"][0]
        assert list(Question.objects.filter(current=True).values_list("key", flat=True)) == ["correct", "best"]
    else:
        assert tuple(model.objects.count() for model in (Case, Output, Prediction, Answer)) == expected
        launch(ada)


@pytest.mark.slow
def test_documents_are_read_or_fail_with_their_cause():
    documents = files("pdf/*.pdf", "docx/*.docx")
    bring(founder(), documents)
    assert Case.objects.count() == len(documents)
    assert dict(Case.objects.filter(document__text="").values_list("key", "document__failure")) == FAILURES
    texts = dict(Case.objects.values_list("key", "document__text"))
    assert "stooping down so as the branches wouldn't scrape our heads" in texts["scan_c02-22"]
    assert "at specific points within a sequence, simply use LOCATE" in " ".join(texts["scan_two_column_linn"].split())


@pytest.mark.slow
def test_each_csv_gives_the_rows_of_its_json():
    for name, data in files("csv-spectrum/csvs/*").items():
        expected = json.loads((FORMATS / "csv-spectrum/json" / name).with_suffix(".json").read_text())
        first = next(iter(expected[0]))
        for given in ({name: data}, {"rows.json": json.dumps(expected)}):
            ada = founder()
            upload = send(ada, given)
            confirm(ada, upload, tables=[{"table": "cases", "columns": {first: "prompt"}}])
            assert finished(ada, upload)["problems"] == []
            cases = Case.objects.filter(study__slug=ada.slug).order_by("pk")
            filled = [{column: cell.strip() for column, cell in row.items() if cell} for row in expected]
            assert [{first: case.prompt, **case.metadata} for case in cases] == filled
