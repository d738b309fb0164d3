"""Takes out of a pasted list what a mail program or a chat put around the people in it."""

import re
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header

# A line's number in what was pasted, and its text.
Line = tuple[int, str]

# What a copy from a mail program or a web page leaves in the text, and the commas of other keyboards.
_AS_TYPED = str.maketrans("“”，；、", '"",;,', "\ufeff\u200b\u200e\u200f\u202a\u202c")
_RECIPIENTS = re.compile(r"\s*(?:to|b?cc|an|aan|à|para|kopie) ?:\s*", re.IGNORECASE)
_OTHER_FIELD = re.compile(
    r"\s*(?:from|sent|date|subject|reply-to|importance|attachments|von|gesendet|datum|betreff|van|de|envoyé|objet) ?:",
    re.IGNORECASE,
)
_BULLET = re.compile(r"^ *(?:[-*•]|\d{1,3}[.)]) +")
_ENCODED = re.compile(r"=\?[\w-]+\?[bq]\?[^?\s]*\?=(?: =\?[\w-]+\?[bq]\?[^?\s]*\?=)*", re.IGNORECASE)
# Outlook writes a@example.org<mailto:a@example.org>, and Slack <mailto:a@example.org|a@example.org>.
_LINK_TARGET = re.compile(r"(?<=\w)<mailto:[^<>\s]+>(?=>)|(?<=<)mailto:[^<>|\s]+\|", re.IGNORECASE)
_MENTION = re.compile(r"(?:^|[ ,]) ?@(?=\w)")


def tidy_lines(text: str) -> list[Line]:
    """Give the lines that can name people: each whole, and without its label, bullet or table borders."""
    lines = [line for line in enumerate(text.translate(_AS_TYPED).splitlines(), 1) if re.search(r"[\w@]", line[1])]
    if any(_RECIPIENTS.match(line) for _, line in lines):
        lines = [
            (number, line[label.end() :] if (label := _RECIPIENTS.match(line)) else line)
            for number, line in _unfold(lines)
            if not _OTHER_FIELD.match(line)
        ]
    return [(number, _tidy(line)) for number, line in lines if line.strip() and not _is_caption(line)]


def _unfold(lines: list[Line]) -> list[Line]:
    """Join the lines over which a mail program has wrapped one field of a header."""
    whole: list[Line] = []
    for number, line in lines:
        first, before = whole[-1] if whole else (0, "")
        is_new = _RECIPIENTS.match(line) or _OTHER_FIELD.match(line)
        if not is_new and _OTHER_FIELD.match(before) and line[0].isspace():
            continue
        if not is_new and _RECIPIENTS.match(before) and not re.search(r"(?:[>,;]|@\S+)\s*$", before[-300:]):
            whole[-1] = first, before.rstrip() + ("" if before.rstrip().endswith("<") else " ") + line.strip()
        else:
            whole.append((number, line))
    return whole


def _is_caption(line: str) -> bool:
    return line.rstrip().endswith(":") and not re.search(r"[@\t,;]", line)


def _tidy(line: str) -> str:
    line = _ENCODED.sub(_decode, _LINK_TARGET.sub("", _BULLET.sub("", line)))
    if "|" in line and "\t" not in line:
        return line.strip().removeprefix("|").removesuffix("|").replace("|", "\t")
    if _MENTION.match(line) and not re.search(r"\w@|@\S+\.\w", line):
        return _MENTION.sub(";", line)
    return line


def _decode(words: re.Match[str]) -> str:
    """Read a name as a mail's source spells it. One that cannot be read stays, and is refused as no name."""
    with suppress(HeaderParseError, LookupError, UnicodeError):
        return '"{}"'.format(str(make_header(decode_header(words[0]))).replace('"', ""))
    return words[0]
