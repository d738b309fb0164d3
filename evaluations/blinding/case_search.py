"""Finds cases by a phrase, in what a lead may read of them.

A phrase matches as it does inside a document (static/js/desk/search.js): whatever its letter case, its spacing and its
style of quotation marks.
"""

import re
from collections.abc import Sequence
from functools import reduce
from operator import or_

from django.db.models import Exists, OuterRef, Q

from evaluations.blinding.masking import masker
from evaluations.blinding.names import MARK
from evaluations.corpus.splits import sealed_splits
from evaluations.models import Answer, Case, Output, Ruling, Study
from evaluations.models.bulk import among
from evaluations.studies.questions import current_questions

_SPACES = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(map(chr, range(0x2000, 0x200B)))
# Markdown that a reader does not see, and that may stand between the words.
_MARKS = "*_`|#>"
_ALIKE = ("'‘’", '"“”', "σςΣ", "ßẞ", "µμΜ")
_CASE_TEXTS = ("prompt", "reference", "document__text")
_OUTPUT_TEXTS = ("text", "context")


def phrase_pattern(phrase: str) -> str:
    """A regular expression that Python and PostgreSQL read alike. It lists each letter's cases, so no locale counts."""
    # A mark that could be both matched and skipped would make the search try every way of doing so.
    marks = "".join(set(_MARKS) - set(phrase))
    skipped = f"{_any_of(marks)}*" if marks else ""
    gap = f"{skipped}{_any_of(_SPACES)}{_any_of(_SPACES + marks)}*"
    runs = (re.findall(r"[^\W_]+|.", word) for word in phrase.split())
    spelled = (["".join(_any_of(_spellings(character)) for character in run) for run in word] for word in runs)
    return gap.join(skipped.join(word) for word in spelled)


def find_unblinded(study: Study, phrase: str) -> Q:
    """A filter for the cases with a phrase in a name, a text, an output or a note. Sealed notes are not read."""
    pattern = phrase_pattern(phrase)
    written = [question.pk for question in current_questions(study) if question.scheme.free_text]
    own = Q(item__case=OuterRef("pk"), item__retired=False)
    answers = Answer.objects.filter(
        own, _holding(pattern, "note") | Q(item__question__in=written, label__regex=pattern)
    )
    rulings = Ruling.objects.filter(own, _holding(pattern, "reason"))
    outputs = Output.objects.filter(_holding(pattern, *_OUTPUT_TEXTS, "error"), case=OuterRef("pk"))
    noted = ~Q(split__in=sealed_splits(study)) & (Exists(answers) | Exists(rulings))
    return _holding(pattern, "key", "family", "file_name", *_CASE_TEXTS) | Exists(outputs) | noted


def find_blind(phrase: str) -> Q:
    """A filter for the cases that may show a phrase to a blind lead. Pass what it finds through `keep_shown`."""
    pattern = phrase_pattern(phrase)
    outputs = Output.objects.filter(_holding(pattern, *_OUTPUT_TEXTS), case=OuterRef("pk"), error="")
    return _holding(pattern, *_CASE_TEXTS) | Q(Exists(outputs))


def keep_shown(study: Study, phrase: str, case_ids: Sequence[int]) -> list[int]:
    """Drop the cases in which only a masked name holds the phrase, or a search would tell whose output is whose."""
    pattern = phrase_pattern(phrase)
    search = re.compile(pattern).search
    cases = Case.everything.filter(pk__in=among(case_ids))
    shown = set(cases.filter(_holding(pattern, *_CASE_TEXTS)).values_list("pk", flat=True))
    outputs = Output.objects.filter(_holding(pattern, *_OUTPUT_TEXTS), case__in=among({*case_ids} - shown), error="")
    for output in outputs.select_related("case").iterator(100):
        if output.case_id not in shown:
            hide = masker(study, output.case)
            if any(search(part) for text in (output.text, output.context) for part in hide(text).text.split(MARK)):
                shown.add(output.case_id)
    return [pk for pk in case_ids if pk in shown]


def _holding(pattern: str, *columns: str) -> Q:
    return reduce(or_, (Q(**{f"{column}__regex": pattern}) for column in columns))


def _spellings(character: str) -> str:
    cases = [each for each in (character, character.lower(), character.upper(), character.title()) if len(each) == 1]
    return "".join([*cases, *(alike for alike in _ALIKE if character in alike)])


def _any_of(characters: str) -> str:
    return "[" + "".join(f"\\U{ord(each):08x}" for each in sorted(set(characters))) + "]"
