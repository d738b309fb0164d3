"""Compares short answers without their case and punctuation, but with the signs and letters that decide them.

"The Eiffel Tower." is "eiffel tower". "C#" is not "C", "-5" is not "5", and "Hepatitis B" is not "Hepatitis A".
"""

import unicodedata

import regex

from evaluations.scoring.numbers import with_decimal_points

# After "a", these make it a note, a grade, a blood group or a choice. After "the", these make it a name.
_NEEDS_A = r"(?:major|minor|flat|sharp|positive|negative|plus|minus|and|or|is|over|because|level|\p{L})\b"
_NEEDS_THE = r"(?:who|the|one|it|what)\b"
_PREPOSITION = r"\b(?:as|at|by|for|from|in|into|like|of|on|to|upon|with) "
# A sign that counts is spelled as letters joined to its word, so that no whole-word search stops short of it.
_SIGNS = [
    (regex.compile(pattern), spelled)
    for pattern, spelled in (
        (r"(?<!\w)(\*{1,3}|_{1,3})(?=\w)([^*_\n]{1,200})\1", r"\2"),
        (r"(?<=\d),(?=\d{3}(?!\d))", ""),
        # "U.S.A." is "USA", and "Ph.D." is "PhD".
        (r"(?<=(?<![\w'’])(?:\p{L}|ph))\.(?:(?=\p{L}\b)| (?=\p{L}\.))", ""),
        (r"\b(non|anti)[-‐ ](?=\p{L})|\b(un|semi|pseudo)[-‐](?=\p{L})", r"\1\2"),
        (r"!=|=/=|<>", "≠"),
        (r"<=", "≤"),
        (r">=", "≥"),
        (r"[=≠<>≤≥≈]+", r" \g<0> "),
        (r"(?<=\d) ?[*×·] ?(?=\d)", " × "),
        (r"(?<=\w)\^(?:\{([-+]?\w+)\}|(?=-?\w))", r"ǂpower\1"),
        (r"ǂpower-", "ǂpowerminus"),
        (r"(?<== +)[-–] (?=\d)", "-"),
        (r"(?<=\d) ?(?:%|per ?cent\b)", "ǂpercent"),
        (r"(?<=\p{L})(?:#(?!\w)|(?<=\b\p{L})#)|♯", "ǂsharp"),
        (r"(?<=\p{L})♭", "ǂflat"),
        (r"(?<=\p{L})\+\+", "ǂplusplus "),
        (r"(?:(?<=\w)|(?<=\b(?:ab|[abo]) ))\+(?! ?\d|\w)|(?<=\p{L})\+(?!\w)", "ǂplus"),
        (r"(?<=\b\p{L}{1,2}\d?|\b\d\p{L}?)[-–](?![\w-]| \d)|(?<=\b(?:ab|[abo])) -(?=[.,]?$)", "ǂminus"),
        (r"(?<=\b\p{L})\*(?![\w*])", "ǂstar"),
        (r"(?<![\w%-]|\d )[-–](\p{Sc}?)(?=\.?\d)", r"\1minusǂ"),
        (r"(?<![\p{L}\d.])\.(?=\d)", "0."),
        (r"(?<!\S)\.(?=\p{L})", "dotǂ"),
        (r"(?<=\d)\.(?=\d)", "ǂpoint"),
        (r"(?<=\d)[/⁄](?=\d)", "ǂover"),
        (r"(?<=\d):(?=\d)", "ǂcolon"),
        (r"(?<=\d),(?=\d)", "ǂcomma"),
        (r" ǂ", "ǂ"),
        (r"&", " and "),
        # "a" is an article in "Hepatitis, a disease" and "once upon a time", but a letter in "vitamin a deficiency".
        (rf"(?<=\w[,;(] ?|\w \(|{_PREPOSITION})a (?!{_NEEDS_A})(?=\w)", " "),
        (r"^\W*+(the|an|a)\s++(?=\W*+\w)", r"\1 ǂarticle "),
        (r"[\p{P}`]", " "),
        (rf"(?<=\S\s{{1,9}})(?:an|the(?!\s+{_NEEDS_THE}))(?=\s+\w)", " "),
    )
]
_RAISED = regex.compile(r"(?<=\d)[⁰¹²³⁴-⁹⁻]+|(?<=\d)(?=[¼-¾⅐-⅞])")
_ARTICLE = regex.compile(r"^(the|an|a) ǂarticle ")
_OTHER_LETTER = r"(?<!\b(?:[b-hj-ru-z]|ab)(?:ǂ\w+)? )"
# Short words that mean something else in capitals.
_ACRONYMS = frozenset(("AM", "AS", "AT", "BE", "HE", "IN", "IT", "ME", "OR", "US", "WHO"))
# Letters that are part of a sentence: the article "a", the pronoun "I", and those in "it's", "e.g." and "U.S.".
_NO_LETTER = regex.compile(
    r"(?:(?<=(?:^|[.!?:\n])\W{0,5})A|\ba|\b[Ii])(?= +(?!(?:is|and|or|because|since|seems|fits)\b)[\w\"“])"
    r"|\bI(?=['’]\w)|(?<=\w['’])\p{L}\b|\b(?:\p{L}\.){2,}|\b\p{L}\.\p{L}\b"
)
_BEFORE_A_UNIT = regex.compile(r"(?<=\d)(?: (?=[\p{L}°])|(?=[\p{L}°]))")
# Korean joins its particles and its "is" to the word before.
_PARTICLES = (
    r"(?:입니다|입니까|이?었?다|이?[었였](?:습니다|다|어요)|이에요|예요|이?[야요며고죠]|이?라고|이?라는|임"
    r"|에서|에게|으?로|부터|까지|[은는이가을를의에와과도]){0,2}"
)


def is_same_answer(output: str, target: str) -> bool:
    given, wanted = (_BEFORE_A_UNIT.sub("", _without_article(text)[1]) for text in (output, target))
    return given == wanted


def holds_answer(output: str, target: str) -> bool:
    """Whether the target is in the output as whole words, by Unicode's rules."""
    article, wanted = _without_article(target)
    if is_same_answer(output, target):
        return True
    if "free" not in wanted:
        output = regex.sub(r"(?i)\b\w+-free\b", "…", output)
    if target.strip().replace(".", "") in _ACRONYMS:
        output = regex.sub(rf"\b(?!{wanted.upper()})(?i:{wanted})\b", "…", output)
    elif len(wanted) == 1 and wanted.isalpha():
        output = _NO_LETTER.sub("…", output)
    # The "A" may be a letter after all, so "A clef" is not found in "C clef".
    before = _OTHER_LETTER if article == "a" else ""
    text = _spell_out(output).replace(" ǂarticle ", " ")
    words = " ?".join(map(regex.escape, _BEFORE_A_UNIT.split(wanted)))
    return bool(regex.search(rf"(?w){before}\b{words}{_PARTICLES}\b", text))


def has_words(target: str) -> bool:
    return bool(_spell_out(target))


def _spell_out(text: str) -> str:
    raised = _RAISED.sub(lambda found: f"^{found[0]}" if found[0] else " ", text)
    text = unicodedata.normalize("NFKC", with_decimal_points(raised)).casefold().replace("−", "-").strip()
    for sign, spelled in _SIGNS:
        text = sign.sub(spelled, text)
    return " ".join(text.split())


def _without_article(text: str) -> tuple[str, str]:
    """The opening article, if it can go, and the rest."""
    spelled = _spell_out(text)
    if not (found := _ARTICLE.match(spelled)):
        return "", spelled
    article, rest = found[1], spelled[found.end() :]
    needed = regex.match(_NEEDS_A, rest) if article == "a" else article == "the" and regex.fullmatch(_NEEDS_THE, rest)
    if needed and not (text.strip(" .").endswith(rest.upper()) and rest.upper() in _ACRONYMS):
        return "", f"{article} {rest}"
    return article, rest
