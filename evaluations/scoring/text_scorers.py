"""The scorers that compare an output's text with a reference answer or a pattern."""

import unicodedata
from decimal import Decimal

import regex

from evaluations.schemes.scorers import AgainstReference, Contains, Exact, Numeric, Pattern
from evaluations.scoring import short_answers
from evaluations.scoring.numbers import read_numbers
from evaluations.scoring.verdicts import ScorerInput, Verdict, pass_fail_verdict, quoted

MATCH_SECONDS = 1
NO_REFERENCE = Verdict(error="The case has no reference answer.")

# Punctuation goes, but not a number's sign or decimal point: 3.5 is not 35, nor is -5 the same as 5.
_THOUSANDS = regex.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_PUNCTUATION = regex.compile(r"(?:(?<!\w)-(?=\.?\d)|(?<!\p{L})\.(?=\d)|(?<=\d)[,/:](?=\d))(*SKIP)(*FAIL)|[\p{P}`]")
_NO_SIGN = r"(?<!(?<!\w)[-−])"


def exact(method: Exact, subject: ScorerInput) -> Verdict:
    if not (targets := _targets(method, subject)):
        return NO_REFERENCE
    for target in targets:
        if _is_same(subject.answer, target, _level(method.normalise, target)):
            return pass_fail_verdict(subject, True, f"The output matches {quoted(target)}.")
    return pass_fail_verdict(subject, False, f"The output does not match {quoted(subject.reference)}.")


def contains(method: Contains, subject: ScorerInput) -> Verdict:
    """Pass an output that has the reference as whole words, by Unicode's rules: neither 42 nor -4 contains 4."""
    if not (targets := _targets(method, subject)):
        return NO_REFERENCE
    for target in targets:
        if _holds(subject.answer, target, _level(method.normalise, target)):
            return pass_fail_verdict(subject, True, f"The output contains {quoted(target)}.")
    return pass_fail_verdict(subject, False, f"The output does not contain {quoted(subject.reference)}.")


def pattern(method: Pattern, subject: ScorerInput) -> Verdict:
    text, targets = subject.answer, _targets(method, subject)
    if method.mode == "extract" and not targets:
        return NO_REFERENCE
    find, text = (regex.fullmatch, text.strip()) if method.mode == "whole" else (regex.search, text)
    try:
        match = find(method.pattern, text, timeout=MATCH_SECONDS, concurrent=True)
    except (TimeoutError, MemoryError):
        return Verdict(error=f"The pattern did not finish within {MATCH_SECONDS} second.")
    if match is None:
        return pass_fail_verdict(subject, method.mode == "absent", "The pattern does not match.")
    if method.mode != "extract":
        return pass_fail_verdict(subject, method.mode != "absent", f"The pattern matches {quoted(match[0])}.")
    found = match[min(1, match.re.groups)] or ""
    right = _normalised(found, "case") in [_normalised(target, "case") for target in targets]
    return pass_fail_verdict(
        subject, right, f"The pattern found {quoted(found)}; the reference is {quoted(subject.reference)}."
    )


def numeric(method: Numeric, subject: ScorerInput) -> Verdict:
    if not (targets := _targets(method, subject)):
        return NO_REFERENCE
    wanted = [numbers[0] for target in targets if len(numbers := read_numbers(target)) == 1]
    if not wanted:
        return Verdict(error=f"The reference {quoted(subject.reference)} is not one number.")
    if not (found := read_numbers(subject.answer)):
        return pass_fail_verdict(subject, False, "The output holds no number.")
    given = found[-1 if method.number == "last" else 0]
    # Decimals, or 0.4 would be more than 0.1 from 0.3.
    absolute, relative = Decimal(str(method.absolute)), Decimal(str(method.relative))
    close = any(abs(given - target) <= max(absolute, relative * abs(target)) for target in wanted)
    where = "within" if close else "outside"
    words = (
        f"The {method.number} number, {quoted(str(given))}, is {where} the tolerance of {quoted(subject.reference)}."
    )
    return pass_fail_verdict(subject, close, words)


def _targets(method: AgainstReference, subject: ScorerInput) -> list[str]:
    alternatives = subject.reference.split(method.separator) if method.separator else [subject.reference]
    return [each.strip() for each in alternatives if each.strip()]


def _is_same(output: str, target: str, level: str) -> bool:
    if level == "answer":
        return short_answers.is_same_answer(output, target)
    return _normalised(output, level) == _normalised(target, level)


def _holds(output: str, target: str, level: str) -> bool:
    if level == "answer":
        return short_answers.holds_answer(output, target)
    wanted = regex.escape(_normalised(target, level))
    unsigned = _NO_SIGN if wanted[0].isdigit() else ""
    return bool(regex.search(rf"(?w){unsigned}\b{wanted}\b", _normalised(output, level)))


def _level(wanted: str, target: str) -> str:
    """Choose how far to normalise a reference.

    A reference such as "A" or "?" has nothing left once articles and punctuation go.
    """
    is_left = short_answers.has_words(target) if wanted == "answer" else _normalised(target, wanted)
    return wanted if is_left else "case"


def _normalised(text: str, level: str) -> str:
    if level == "none":
        return text.strip()
    text = unicodedata.normalize("NFKC", text).casefold()
    if level == "case":
        return " ".join(text.split())
    words = _PUNCTUATION.sub(" ", _THOUSANDS.sub("", text.replace("−", "-"))).split()
    return " ".join(word for word in words if word not in ("a", "an", "the"))
