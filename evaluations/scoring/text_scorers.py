"""The scorers that compare an output's text with a reference answer or a pattern."""

import unicodedata
from decimal import Decimal

import regex

from evaluations.schemes.scorers import AgainstReference, Contains, Exact, Numeric, Pattern
from evaluations.scoring import short_answers
from evaluations.scoring.numbers import has_decimal_comma, read_numbers, read_spelled_numbers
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
    """An output that fails as it is most likely meant, but passes when read in another way, gets no verdict."""
    if not (targets := _targets(method, subject)):
        return NO_REFERENCE
    answer, reference = subject.answer, quoted(subject.reference)
    # Decimals, or 0.4 would be more than 0.1 from 0.3.
    absolute, relative = Decimal(str(method.absolute)), Decimal(str(method.relative))

    def read_given(**how: bool) -> list[Decimal]:
        found = read_numbers(answer, **how) or read_spelled_numbers(answer)
        return found[-1:] if method.number == "last" else found[:1]

    def read_wanted(**how: bool) -> list[Decimal]:
        found = (read_numbers(each, **how) or read_spelled_numbers(each) for each in targets)
        return [numbers[0] for numbers in found if len(numbers) == 1]

    def is_close(given: list[Decimal], wanted: list[Decimal]) -> bool:
        return any(abs(each - aim) <= max(absolute, relative * abs(aim)) for each in given for aim in wanted)

    if not (wanted := read_wanted()):
        return Verdict(error=f"The reference {reference} is not one number.")
    if not (given := read_given(comma=has_decimal_comma(answer))):
        return pass_fail_verdict(subject, False, "The output holds no number.")
    words, close = f"The {method.number} number, {quoted(str(given[0]))},", is_close(given, wanted)
    if close and given == [1] and not read_numbers(answer) and len(answer.split()) > 1:
        return Verdict(error="The output's “one” may or may not be its answer.")
    if not close and is_close(read_given() + read_given(comma=True), wanted + read_wanted(comma=True)):
        return Verdict(error=f"{words} may or may not be {reference}: it depends on which mark starts the decimals.")
    if not close and (is_close(read_given(scaled=False), wanted) or is_close(given, read_wanted(scaled=False))):
        return Verdict(error=f"{words} may or may not be {reference}: only one has a word such as “million”.")
    where = "within" if close else "outside"
    return pass_fail_verdict(subject, close, f"{words} is {where} the tolerance of {reference}.")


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
