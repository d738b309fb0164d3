import pytest

from evaluations.errors import Invalid
from evaluations.schemes.questions import read_scheme
from evaluations.schemes.questions.nominal import Classed
from tests.cast import CORRECT, EVIDENCE, QUALITY

TAGS = {"key": "errors", "prompt": "Errors", "type": "tags", "labels": ["wrong_fact", "privacy"]}


@pytest.mark.parametrize(
    ("question", "given", "stored"),
    [
        (EVIDENCE, " Not  Located ", "not_located"),
        (EVIDENCE, "ABSTAIN", "abstain"),
        (CORRECT, "YES", "yes"),
        (QUALITY, "4.0", "4"),
        (QUALITY, 2.5, "2.5"),
        (QUALITY, "Unreadable", "unreadable"),
        (TAGS, '["Privacy", "wrong fact", "privacy"]', '["wrong_fact", "privacy"]'),
    ],
)
def test_a_label_is_stored_in_one_form(question, given, stored):
    assert read_scheme(question).read(given) == stored


@pytest.mark.parametrize(
    ("question", "given", "cause"),
    [
        (CORRECT, "maybe", "not one of yes, no"),
        (QUALITY, 6, "not a number from 1 to 5"),
        (QUALITY, "nan", "not a number from 1 to 5"),
        (QUALITY, True, "not a number from 1 to 5"),
        (TAGS, "privacy", "a JSON list"),
        (TAGS, ["rude"], "not one of wrong_fact, privacy"),
    ],
)
def test_a_bad_label_is_refused_with_its_cause(question, given, cause):
    with pytest.raises(ValueError, match=cause):
        read_scheme(question).read(given)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({**EVIDENCE, "type": "essay"}, "type must be one of"),
        ({**EVIDENCE, "promt": "x"}, "promt: unknown name"),
        ({**CORRECT, "labels": ["Yes", "yes"]}, "differ only in letter case"),
        ({**CORRECT, "labels": ["yes", "Abstain"]}, "cannot be a label"),
        ({**CORRECT, "pass": ["ok"]}, 'pass names "ok"'),
        ({**QUALITY, "min": 5}, "max must be greater"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(question, cause):
    with pytest.raises(Invalid, match=cause):
        read_scheme(question)


@pytest.mark.parametrize(
    ("question", "score_range", "values"),
    [
        ({**CORRECT, "pass": ["yes"]}, (0, 1), {"yes": 1, "no": 0}),
        (QUALITY, (1, 5), {"1": 0, "4": 0.75}),
        ({**QUALITY, "better": "lower"}, (1, 5), {"1": 1, "4": 0.25}),
        ({**TAGS, "about": "output"}, (0, 1), {"[]": 1, '["privacy"]': 0}),
        ({"key": "best", "prompt": "Best", "type": "preference"}, (0, 1), {"win": 1, "tie": 0.5, "loss": 0}),
        (CORRECT, None, {}),
        ({**QUALITY, "about": "case"}, None, {}),
        ({**EVIDENCE, "about": "output"}, None, {}),
    ],
)
def test_a_question_says_how_it_scores_tools(question, score_range, values):
    scheme = read_scheme(question)
    assert scheme.score_range == score_range
    assert {label: scheme.label_value(label) for label in values} == values


def test_a_type_that_leaves_something_out_cannot_be_defined():
    with pytest.raises(TypeError, match="YesNo lacks form_fields, passing_labels"):

        class YesNo(Classed):
            title = "Yes or no"

            @property
            def vocabulary(self):
                return ("yes", "no")
