import json
from random import Random

import pytest

from evaluations.conversations.messages import read_messages
from evaluations.conversations.parts import lay_out
from evaluations.conversations.steps import make_steps
from evaluations.conversations.writing import write_messages
from tests.cast import CORRECT, Person, import_study
from tests.conversations.providers import PROVIDERS, chat, invent


def laid_out(value):
    return lay_out(make_steps(read_messages(value).turns))


@pytest.mark.django_db
def test_one_conversation_in_each_providers_format_is_one_output_and_the_same_bytes(tmp_path):
    random = Random(1)
    invented = [invent(random) for _ in range(25)]

    def sheets(slug, providers):
        cases = [{"case": f"c{number}", "prompt": f"Case {number}"} for number in range(len(invented))]
        outputs = [
            {"case": case["case"], "tool": f"tool{place}", "messages": random.choice([json.dumps(written), written])}
            for case, rounds in zip(cases, invented, strict=True)
            for place, write in enumerate(providers)
            for written in [write(random, rounds, "Be kind.")]
        ]
        study = import_study(tmp_path, slug=slug, questions=[CORRECT], cases=cases, outputs=outputs, reviewers=1)
        person, seen = Person(study, "ann"), {}
        for _ in cases:
            sheet = person.answer({"question": "correct", "slot": "A", "label": "yes"})
            seen[sheet["case"]["prompt"]] = json.dumps([sheet["case"], sheet["outputs"], sheet["render"]])
            assert len(sheet["outputs"]) == 1
            assert sheet["case"]["policy"] == "Be kind."
        return seen

    assert sheets("all", PROVIDERS) == sheets("last", PROVIDERS[-1:])


@pytest.mark.parametrize("seed", range(3))
def test_providers_agree_and_what_is_written_reads_back_the_same(seed):
    random = Random(seed)
    for _ in range(100):
        rounds = invent(random)
        for turn in rounds:
            turn.picture = None
        transcript = laid_out(chat(random, rounds, "Be kind."))
        assert [laid_out(write(random, rounds, "Be brief.")) for write in PROVIDERS] == [transcript] * 3
        assert laid_out(write_messages(transcript.steps())) == transcript
        assert sum(part.kind == "result" for part in transcript.parts) == sum(len(turn.uses) for turn in rounds)
