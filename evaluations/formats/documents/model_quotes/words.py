"""A text as the words, numbers and signs that a quote must keep, and which of them bear on its meaning."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz.distance import OSA

from evaluations.formats.documents.notation import STRUCK_START

_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
# Scripts that put no space between words are taken a character at a time.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
# With accents, and the vowel signs of Hebrew, Arabic and India's scripts.
_LETTER = rf"(?:[^\W\d_{_UNSPACED}{_RAISED}¼-¾⅐-⅞]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0981-\u0d63])"
_POWER = rf"(?:[{_RAISED}]+|\^\(?[-−]?\d+\)?)"
_WORD = re.compile(
    rf"""(?P<skipped>{re.escape(STRUCK_START)}[^\]]{{0,2000}}\]|~~[^~]{{1,2000}}~~|\[e?\d{{1,3}}\]|^[>+](?!\ ?\d))
    |{_LETTER}{{1,2}}{_POWER}
    |{_LETTER}+(?:(?:['’\u200b-\u200d]|[-‐‑\u00ad\ufffe]\s{{0,80}}){_LETTER}+)*
    |(?:(?<![\w)%])[-−–])?(?:(?<![\w.])\.)?\d+(?:[.,:/\u00a0\u202f]\d+)*{_POWER}?
    |[{_UNSPACED}¼-¾⅐-⅞%‰$€£¥₹<>≤≥=≠±+×÷°&☐☒☑✓✗]""",
    re.VERBOSE | re.MULTILINE,
)
_JOINS = re.compile(r"[-‐‑\u00ad\ufffe\u200b-\u200d'\s]")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}([, ]\d{3})+(\.\d+)?")
_SPELLINGS = {"can't": "cannot", "won't": "willnot", "shan't": "shallnot", "&": "and", "☑": "☒"}

_NEGATIONS = re.compile(
    r"""no|not|non|none|nor|neither|never|nobody|nothing|nowhere|without|hardly|scarcely|barely|rarely|seldom|unable
    |(is|are|was|were|do|does|did|has|have|had|can|could|will|would|shall|should|must|need|might|ai)no?t|cant|wont
    |fail(s|ed|ure)?|refus(e|es|ed|al)|den(y|ies|ied)|declin(e|es|ed)|lack(s|ed|ing)?|neglected|absen(t|ce)|≠
    |nicht|nichts|kein(e[mnrs]?)?|nie|niemals|niemand|ohne|weder|niet|geen|nooit|zonder|niets
    |ne|pas|jamais|sans|aucune?|rien|ni|nul(le)?|n(est|a|ont|était|avait|y)
    |nunca|jamás|sin|ningún|ningun[oa]|nada|nadie|tampoco|não|nem|sem|nenhuma?|mai|senza|nessun[oa]?|niente|né
    |inte|ikke|ej|ingen|inget|aldrig|aldri|utan|uden|uten|ei|eivät|ilman|nigdy|bez|brak|není|nikdy|nu|fără|nincs
    |değil\w*|yok\w*|asla|hiç|tidak|bukan|tanpa|belum|không|chưa|δεν|μην?|όχι|χωρίσ
    |не|нет|ни|ні|без|никогда|нельзя|немає|و?(لا|لم|لن|ليست?|غير|بدون|دون|عدم)|نه|نیست|ו?(לא|אין|ללא|בלי|אינ[וה])
    |नहीं|न|मत|बिना|[不没沒無无未非否勿别別莫なずせん]|안|\w*(않|없|못|아니|아닌)\w*""",
    re.VERBOSE,
)
_NEGATED = re.compile(r"non\w{3,}|un(?!der|i[tvoqf]|til)\w{4,}")
# A word that limits, weakens or counts what is said.
_QUALIFIERS = re.compile(
    r"""if|unless|except|excluding|only|until|before|after|may|might|could|would|allegedly|reportedly|almost|nearly
    |partly|partially|less|fewer|more|least|most|few|over|under|above|below|minus|negative|false|falsely|former|or
    |zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen
    |(twen|thir|for|fif|six|seven|eigh|nine)ty\w*|hundred|thousand|[mb]illion|trillion|half|twice|percent
    |[〇零一二三四五六七八九十百千万億亿两半]""",
    re.VERBOSE,
)
NEGATING_START = re.compile(r"(un|non|no|not|in|im|il|ir|dis|de|des|mis|anti|a|an|k|n|ne|nie|nicht|on|o|u|не|без)\W*")
NEGATING_END = re.compile(r"\W*(less|free|los|frei)")
# These may come or go, or stand for each other.
_LIGHT = re.compile(r"an?|the|th(is|at|ese|ose)|also|sic|d(er|ie|as|e[mn])|l[ae]s?|el|los|il|het")
# These can stand between a negation and what it denies, as in "not be liable".
_LINKS = re.compile(rf"{_LIGHT.pattern}|be|been|being|have|to|ever|yet|any|otherwise|in|way|at|time")
_HELPER = "is|are|was|were|do|does|did|has|have|had|can|could|will|would|shall|should|must|may|might|need"
_AWAITS_VERB = re.compile(rf"({_HELPER}|to|agrees?|undertakes?) (not|never|neither)|\S+ ({_HELPER})not|not to")
# As in "Schedule B" and "Part IV".
_LABEL = re.compile("[a-z]|[ivx]{2,5}")


def find_words(text: str, start: int = 0, end: int | None = None) -> Iterator[re.Match[str]]:
    """Each word, number and sign. Struck text and the marks of notes are not among them."""
    found = _WORD.finditer(text, start, len(text) if end is None else end)
    return (each for each in found if not each.lastgroup)


def plain_words(text: str) -> list[str]:
    return [plain(each[0]) for each in find_words(text)]


@lru_cache(maxsize=20_000)
def plain(word: str) -> str:
    """A word without its case, ligatures, hyphens and contraction, or a number without its grouping."""
    word = re.sub(f"[{_RAISED}]+", r"^\g<0>", word)
    word = unicodedata.normalize("NFKC", word).casefold().translate(str.maketrans("’−–", "'--", "()"))
    if word[-1].isdecimal():
        return re.sub("[, ]", "", word) if _THOUSANDS.fullmatch(word) else word
    return _JOINS.sub("", _SPELLINGS.get(word) or re.sub("n't$", "not", word))


def is_negation(word: str) -> bool:
    return bool(_NEGATIONS.fullmatch(word) or _NEGATED.fullmatch(word))


@lru_cache(maxsize=20_000)
def bears_meaning(word: str) -> bool:
    """Whether a quote says something else without this word: a negation, a number, a sign or a qualifier."""
    return _is_figure(word) or is_negation(word) or bool(_QUALIFIERS.fullmatch(word))


def links_negation(word: str) -> bool:
    return bool(_LINKS.fullmatch(word))


def awaits_verb(word: str, before: str) -> bool:
    """Whether this is the negation in "shall not" or "may never", which is nothing without the verb that follows."""
    return bool(_AWAITS_VERB.fullmatch(f"{before} {word}"))


def may_replace(word: str, written: str) -> bool:
    """Whether a word can come in where another is left out: not "the" for "no", nor "Party A" for "Party B"."""
    return not bears_meaning(written) and not (word == "a" and _LABEL.fullmatch(written))


def is_respaced(quoted: Sequence[str], written: Sequence[str]) -> bool:
    """Whether two runs of words differ only in where their spaces fall, and not as "1 5" and "15" do."""

    def figures_and_negations(words: Sequence[str]) -> tuple[list[str], int]:
        return list(filter(_is_figure, words)), sum(map(is_negation, words))

    return "".join(quoted) == "".join(written) and figures_and_negations(quoted) == figures_and_negations(written)


def count_slips(quoted: Sequence[str], written: Sequence[str]) -> int | None:
    """How many slips it takes to quote these words for those, or None if that may change the meaning.

    A quote may leave a word out, misspell one or change an article. An article that it adds is no slip. No other word
    may come in, since nothing here can tell a synonym from an opposite.
    """
    if is_respaced(quoted, written):
        return 0
    left = list(written)
    for word in quoted:
        meant = next((each for each in left if _is_misspelling(word, each)), None)
        if meant:
            left.remove(meant)
        elif not _LIGHT.fullmatch(word) or not all(may_replace(word, each) for each in left):
            return None
    is_swap = len(quoted) >= len(written) and all(map(_LIGHT.fullmatch, written))
    return None if any(map(bears_meaning, left)) else 0 if is_swap else len(written)


def _is_figure(word: str) -> bool:
    return unicodedata.category(word[0])[0] not in "LM" or "^" in word


def _is_misspelling(word: str, meant: str) -> bool:
    """A plural, or one letter's difference within a word. The ends tell typical from atypical, and payer from payee."""
    if min(len(word), len(meant)) < 4 or bears_meaning(word) or bears_meaning(meant):
        return False
    has_same_ends = word[0] == meant[0] and word[-1] == meant[-1] and max(len(word), len(meant)) > 5
    return f"{word}s" == meant or word == f"{meant}s" or (has_same_ends and OSA.distance(word, meant) == 1)
