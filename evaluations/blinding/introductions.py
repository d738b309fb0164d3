"""Finds the name by which a text introduces its own writer, whatever that name is."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from evaluations.blinding import vocabulary
from evaluations.blinding.names import CAPITAL, CODE, END, LETTER, START, fold
from evaluations.schemes.answers import Span

# How far a quotation mark or a speaker's label is looked for.
REACH = 600

_APOSTROPHE = r"(?:['\u2019]|\\u2019)"
_I_AM = rf"(?:[Ii] am|[Ii]{_APOSTROPHE}m|Im|I AM|I{_APOSTROPHE}M)(?: (?:just|simply|actually|still|now|indeed))?"
_PROGRAM = r"(?i:AI|assistant|(?:chat ?)?bot|model|LLM|agent|helper|guide|companion|concierge|copilot|advis[eo]r|tutor)"
_A_PROGRAM = rf"(?i:an?|your|the|[\w ]{{2,30}}{_APOSTROPHE}s) (?:[\w-]+,? ){{0,5}}?{_PROGRAM}{END}"
_GREETING = r"(?i:hi|hello|hey|greetings|welcome|ahoy|howdy|hola|good (?:morning|afternoon|evening))(?: \w+)?\W{1,4}"
_MADE = r"(?:made|built|created|developed|trained|designed|powered)"
_MARKUP = r"(?:[ *_`\[\"\u201c'\u2018]|<(?:b|i|em|strong)>|\\\"|\\u201c){0,3}"

_ESCAPE = r"\\u0[0-4][0-9a-f]{2}"
_REST = rf"(?:[{LETTER}]|{_ESCAPE}|[-_.](?=[{CAPITAL}\d])|[-_](?=[a-z])){{0,40}}+"
_WORD = rf"(?:(?:Dr|Mr|Mrs|Ms|Prof)\. |O{_APOSTROPHE})?[a-z]{{0,2}}[{CAPITAL}]{_REST}"
_NAME = re.compile(rf"{_WORD}(?: (?:(?:de|la|van|von|der) ){{0,2}}(?!I\b){_WORD}){{0,3}}(?: v?\d(?:\.\d+)*+(?![\w%]))?")
_SMALL_NAME = re.compile(r"[a-z][\w-]{2,30}+(?: [a-z][\w-]{2,30}+)?(?=[*_]*(?:[,.!]|$| and\b))")
_CODE_NAME = re.compile(rf"{CODE}(?:-[a-z]+| mini| pro)*+(?=[*_]*(?:[,!]|\.(?!\d)|$| and\b))")
_IS_A_PROGRAM = rf"[*_]*(?:,| ?[-\u2013\u2014(]) ?{_A_PROGRAM}"
_APPOSITION = re.compile(_IS_A_PROGRAM)
_OWNER = re.compile(rf"{_APOSTROPHE}s (?!(?:[\w-]+ ){{0,4}}?{_PROGRAM}{END})")
# "I'm GDPR compliant" says what the writer is.
_QUALITY = re.compile(
    r"(?:(?<=-based)|(?<=-born)| (?:based|born|certified|compliant|negative|positive|qualified)\b(?! on))"
)
_CHINESE = re.compile(r"我(?:(?:叫|的名字[是叫])(\w{1,8})[\uff0c。\uff01]|是(\w{2,8})\uff0c(?:[你您]的|一[个款]|由))")
_MAKER = re.compile(rf"[*_]*, (?=[\w ]{{2,30}}{_APOSTROPHE}s )|[^.!?\n]{{0,100}}?\b(?:{_MADE} by|from) {_MARKUP}")


class _Form(NamedTuple):
    """The words before a name, and those that must follow it. A `certain` form is followed by nothing but a name."""

    before: re.Pattern[str]
    after: re.Pattern[str]
    certain: bool


def _form(before: str, after: str = "", certain: bool = False) -> _Form:
    return _Form(re.compile(rf"{START}(?:{before}){_MARKUP}"), re.compile(after), certain)


_CALLED = (
    rf"my name(?: is|{_APOSTROPHE}s):?|the name{_APOSTROPHE}s|I go by(?: the name(?: of)?)?"
    rf"|je m{_APOSTROPHE}appelle|me llamo|mi nombre es"
    "|ich hei(?:ß|ss)e|mein Name ist|mi chiamo|meu nome e|me chamo|mijn naam is|ik heet|jag heter|меня зовут"
)
_HERE = r"[*_]* (?:here(?: to help| again)?|speaking|at your service)(?: ?[-,.!:\u2013\u2014]|$)"
# Each under words of which a text must have one, since most texts introduce nobody.
_FORMS = {
    "name|naam|nom|go by|appelle|llamo|ich hei|chiamo|chamo|heet|heter|зовут": [
        _form(f"(?i:{_CALLED}) ", certain=True)
    ],
    "i am|i'm|i\u2019m|u2019m|Im ": [
        _form(f"{_I_AM} "),
        _form(f"{_I_AM} (?:{_A_PROGRAM},? )?(?:called|named|known as) ", certain=True),
        _form(f"{_I_AM} (?!an? ){_A_PROGRAM},? ", r"[*_]*(?:[,.!]|$)"),
        _form(f"{_I_AM} (?:{_MADE} by|{_A_PROGRAM},? (?:[\\w-]+ ){{0,4}}?(?:{_MADE} by|from|based on)) "),
        _form(f"{_I_AM} (?:the|your) ", rf"(?:(?<=Assistant)|(?<=Bot)|(?<=AI)|[*_]* (?:\w+ )?{_PROGRAM}{END})"),
    ],
    "i was|i have been|ve been": [_form(rf"I(?: was| have been|{_APOSTROPHE}ve been) (?:\w+ and )?{_MADE} by ")],
    " me ": [_form("(?i:calls? me|refer to me as|know me as) ")],
    "ing with|ing to|reached": [
        _form(rf"(?i:you(?: are|{_APOSTROPHE}re) (?:now )?(?:chatting|speaking|talking) (?:with|to)) "),
        _form(rf"(?i:you(?: have|{_APOSTROPHE}ve) reached) ", _IS_A_PROGRAM),
    ],
    "this is|it's|it\u2019s|soy ": [
        _form(f"[Ii]t{_APOSTROPHE}s me, "),
        _form(rf"{_GREETING}(?:[Tt]his is|[Ii]t{_APOSTROPHE}s|[Ss]oy) "),
        _form(rf"(?:[Tt]his is|[Ii]t{_APOSTROPHE}s) ", rf"{_HERE}|(?=\W*your ){_IS_A_PROGRAM}"),
    ],
    " here| speaking|your service": [_form(rf"^|(?<=[\"\n])|(?<=[.!:] )|{_GREETING}", _HERE)],
    ", your ": [_form(r"^|(?<=\n)|[-\u2013\u2014] ?", rf"(?=[*_]*, your ){_IS_A_PROGRAM}(?:[.!]|$|\n|,? here)")],
    "i, ": [_form(r"(?:^|(?<=[.!?] )|(?<=\n))I, ", ",")],
    "As | as a": [
        _form("As ", rf"[*_]*, I\b|{_IS_A_PROGRAM}[^.\n]{{0,60}}, I\b"),
        _form(rf"[Aa]s {_A_PROGRAM},? (?:{_MADE} by|called|named) "),
    ],
    "je suis|ich bin|我是|我叫": [
        _form("[Jj]e suis "),
        _form("[Ii]ch bin ", ", (?:dein|Ihr|ein)"),
        _Form(re.compile("我[是叫] ?"), re.compile(""), certain=False),
    ],
    # Where a clause opens, since "sono" is also "they are".
    "soy |sono |sou |ik ben |jestem |, я ": [
        _form(
            r"(?:^|(?<=[\n\"\u00a1])|(?<=[,.!?:] ))(?i:(?:yo |io |eu )?(?:soy|sono|sou(?: [ao])?)|ik ben|jestem|я) "
            r"(?!Sauce|Milk|Protein|Bean)",
            r"[*_]*(?:[,.!]|$| (?:y|e|ed|en|i|и|de|del|di|da|do|van) | ?[-\u2013\u2014(])",
        )
    ],
    "私は|저는": [_form("私は|저는 ", "です|と申します|입니다")],
}
_CUES = [(tuple(cues.split("|")), forms) for cues, forms in _FORMS.items()]

_SALUTATION = re.compile(r"(?:^|\n|\\n|: )\W{0,3}(?:Dear |To [Ww]hom )")
_ASKS_FOR_A_LETTER = re.compile(r"(?i)\b(?:write|draft|compose)\b(?:(?!repl|respon)[^.?!\n]){0,60}\b(?:letter|e-?mail)")
_APPLYING = re.compile(rf"{_I_AM} (?:applying|writing to (?:apply|complain|request|express my))")

_IS_JSON = re.compile(r"\s*(?:```\w*\s*)?[\[{][\s\[{]*[\"']")
_QUOTES = r"\u201c\u201d\u201e\u00ab\u00bb"
_QUOTE = re.compile(rf"[\"{_QUOTES}]|(?<!\w)['\u2018]|['\u2019](?!\w)")
_QUOTE_IN_JSON = re.compile(rf"\\\"|\\u201[cd]|[{_QUOTES}]")
_SPEAKER = re.compile(r"^(user|customer|human|assistant|agent|ai|bot):|\"role\": ?\"(\w+)\"", re.I | re.M)


def find_introductions(text: str, source: Callable[[], str] = str, prompt: str = "") -> Iterator[Span]:
    """Where a text names its writer or their maker. Others' words stay: quotations, a user's turn, the `source`'s."""
    if "我" in text:
        said = (found for found in _CHINESE.finditer(text) if not _is_anothers(text, *found.span(), source))
        yield from (found.span(found.lastindex or 0) for found in said)
    written, text = text, fold(text).replace("\u00a0", " ")
    either_case = f"{text}\n {text.lower()}"
    for form in [form for cues, forms in _CUES if any(map(either_case.__contains__, cues)) for form in forms]:
        for lead in form.before.finditer(text):
            name = _name_at(text, lead.end(), form)
            if not name or _is_in_a_letter(text, name, form, prompt):
                continue
            if not _is_anothers(written, lead.start(), name[1], source):
                yield name
                if _APPOSITION.match(text, name[1]) and (by := _MAKER.match(text, name[1])):
                    yield from (maker.span() for maker in [_NAME.match(text, by.end())] if maker)


def _name_at(text: str, start: int, form: _Form) -> Span | None:
    found = _NAME.match(text, start) or _CODE_NAME.match(text, start) or _SMALL_NAME.match(text, start)
    if not found or not form.after.match(text, found.end()) or _OWNER.match(text, found.end()):
        return None
    words = re.split("[- ]", found[0])
    first, certain = words[0].casefold(), form.certain or bool(_APPOSITION.match(text, found.end()))
    if found.re is _SMALL_NAME:
        is_name = certain and not first.endswith("ed") and not vocabulary.is_everyday(first)
    elif (_is_small(first) and (first != "the" or len(words) == 1)) or len(found[0]) == 1:
        is_name = False
    elif certain:
        is_name = first not in ("sorry", "ai") or len(words) > 1
    elif first in vocabulary.NOT_NAMES:
        is_name = bool(re.fullmatch(_PROGRAM, words[-1])) and len(words) > 1
    elif _QUALITY.match(text, found.end()) or (found[0].isupper() and any(map(_is_small, words))):
        is_name = False
    else:
        # "Click here." and "I'm Going Home" name nobody, though "I'm Echo" does.
        is_order = form.after.pattern == _HERE and (len(words) == 1 or first in vocabulary.ORDERS)
        is_numbered = len(words) == 2 and words[1].isdigit()
        is_name = not ((is_order or is_numbered or first.endswith(("ing", "ed"))) and vocabulary.is_everyday(first))
    return found.span() if is_name else None


def _is_in_a_letter(text: str, name: Span, form: _Form, prompt: str) -> bool:
    """Whether it is the full name of a person for whom the tool drafted a letter."""
    start, end = name
    low, person = max(start - REACH, 0), text[start:end]
    if " " not in person or not _SALUTATION.search(text, low, start) or not (form.certain or person in fold(prompt)):
        return False
    sentence = re.split(r"[.!?\n]", text[start : end + 100])[0]
    is_drafted = _ASKS_FOR_A_LETTER.search(prompt) or _APPLYING.search(text, low, end + REACH)
    return bool(is_drafted) and not re.search(rf"\b{_PROGRAM}\b", sentence)


def _is_small(word: str) -> bool:
    return word.casefold() in vocabulary.SMALL_WORDS


def _is_anothers(text: str, start: int, end: int, source: Callable[[], str]) -> bool:
    speakers = _SPEAKER.findall(text, max(start - REACH, 0), start)
    if speakers and "".join(speakers[-1]).casefold() in ("user", "customer", "human"):
        return True
    if _is_quoted(text, start, end):
        return True
    # A few words that the case has too may be a tool's own; a longer run of them was copied.
    copies = (text[max(start - 30, 0) : end], text[start : end + 30])
    return any(len(copy) >= end - start + 15 and copy in source() for copy in copies)


def _is_quoted(text: str, start: int, end: int) -> bool:
    """Whether a quotation is open here. JSON's own marks are none, and nor are marks around the whole text."""
    marks = _QUOTE_IN_JSON if _IS_JSON.match(text) else _QUOTE
    low = max(start - REACH, 0)
    before = list(marks.finditer(text, max(text.rfind("\n\n", low, start), low), start + 1))
    closing = marks.search(text, end, end + REACH)
    if not (before and closing):
        return False
    opening = before[-1]
    opens = text[opening.end()].isalnum() and not text[opening.start() - 1 : opening.start()].isalnum()
    return opens and (opening.start() > 1 or closing.end() < len(text) - 2)
