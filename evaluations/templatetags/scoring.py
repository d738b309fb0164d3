"""The words of the Scorers pages."""

import json
from typing import Any

from django import template

from evaluations.scoring.hybrid import POLICIES
from evaluations.scoring.verdicts import FAULT_WORDS

register = template.Library()

STRATA = {
    "fail_agreed": "Fails, and no other scorer disagrees",
    "fail_disputed": "Fails, and another scorer passes it",
    "pass_agreed": "Passes, and no other scorer disagrees",
    "pass_disputed": "Passes, and another scorer fails it",
    "no_verdict": "No verdict",
}
for _name, _words in {"stratum_words": STRATA, "fault_words": FAULT_WORDS, "policy_words": POLICIES}.items():
    register.filter(_name, lambda key, words=_words: words.get(str(key), ""))


@register.filter
def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)
