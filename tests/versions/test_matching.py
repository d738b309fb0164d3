"""An output is never filed under a case that shows another picture or conversation than its tool was given."""

import json

import pytest

from evaluations.errors import Invalid
from evaluations.importers.files import import_files
from evaluations.models import Case, Output
from tests.conversations.providers import data_url, png
from tests.formats.logs import inspect_log, sample

pytestmark = pytest.mark.django_db


def picture(colour):
    content = [{"type": "text", "text": "What colour?"}, {"type": "image", "image": data_url(png(colour))}]
    return [{"role": "user", "content": content}]


def conversation(colour):
    turns = ("user", f"Paint it {colour}."), ("assistant", "Sure?"), ("user", "Yes, go on.")
    return [{"role": role, "content": words} for role, words in turns]


@pytest.fixture(params=[picture, conversation])
def bring(request, tmp_path):
    def bring(model, *colours, tool=None):
        asked = (sample(id, colour, input=request.param(colour)) for id, colour in enumerate(colours, 1))
        (tmp_path / "log.json").write_text(json.dumps(inspect_log(*asked, model=model)))
        import_files([tmp_path / "log.json"], "quiz", tool=tool, accept_masking=True)

    return bring


def test_a_version_finds_its_cases_whatever_their_ids(bring):
    bring("alder", "red", "green", "blue", tool="v1")
    bring("birch", "green", "red", "white", tool="v2")
    bring("cedar", "white", "blue", "green", tool="v3")
    answers = (sorted(Output.objects.filter(case=case).values_list("text", flat=True)) for case in Case.objects.all())
    assert sorted(answers) == [["blue"] * 2, ["green"] * 3, ["red"] * 2, ["white"] * 2]


def test_a_later_log_with_another_input_under_the_same_id_is_refused(bring):
    bring("alder", "red", "green")
    bring("birch", "red", "green")
    with pytest.raises(Invalid, match="quiz/1 has another input here than in the study"):
        bring("cedar", "green", "red")
