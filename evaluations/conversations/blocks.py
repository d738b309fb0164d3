"""Reads what a message or a result holds: a text, or any provider's blocks of content."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from evaluations.conversations.parts import FAILURE
from evaluations.conversations.turns import Content, Omitted, Passage, Picture, Unshown

REASONING = "Reasoning, which only some providers reveal"
REASONING_TYPES = ("reasoning", "thinking", "redacted_thinking", "reasoning_text", "summary_text", "compaction")
# Servers of open models leave it at the start of the reply's text.
THINKING = re.compile(r"\A(?:\s*<think>.*?</think>)+\s*", re.DOTALL)
# What a provider notes about its own workings.
_SETTINGS = (
    *("mcp_list_tools", "mcp_tool_listing", "tool_addition", "tool_removal", "configuration_update", "fallback"),
    *("reasoning_deadline", "current_time_reminder", "compaction_trigger"),
)
CITATIONS = "Lists of cited sources, which only some providers attach"

_TEXTS = ("text", "input_text", "output_text", "refusal", "logs")
_PICTURES = ("image", "image_url", "input_image", "output_image", "computer_screenshot", "image_file", "image_result")
_FILES = ("file", "input_file", "document", "container_upload", "code_execution_output", "bash_code_execution_output")
_MEDIA = ("blob", "uri", "media")
_UNSHOWN = {"audio": Unshown.RECORDING, "video": Unshown.VIDEO}
_BLOCKS = frozenset(
    [*_TEXTS, *_PICTURES, *_FILES, *_MEDIA, "search_result", "web_search_result", "input_audio", "audio", "omitted"]
)
# What a record that merely has a `type` such as "file" or "text" would lack.
_PAYLOADS = frozenset(["text", "logs", "source", "image_url", "file", "file_id", "file_data", "input_audio", "what"])
_PAYLOADS |= {"mimeType", "mime_type", "encrypted_content"}
_BASE64 = re.compile(r"(?:iVBOR|/9j/|R0lG|UklG)[\w+/=\s-]{16,}")


def as_text(value: Any) -> str:
    return "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def member(value: Any, *names: str) -> Any:
    """The first of these members that an object has, and that is not null."""
    return (
        next((value[name] for name in names if value.get(name) is not None), None) if isinstance(value, dict) else None
    )


def type_of(value: Any) -> str:
    return as_text(member(value, "type"))


def as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]


def read_content(value: Any, left_out: Counter[str]) -> tuple[Content, ...]:
    """Read a message's content. Blocks that break off within a sentence, as cited ones do, are joined again."""
    blocks = as_list(value)
    cited = any(member(block, "citations") for block in blocks if type_of(block) in _TEXTS)
    runs: list[list[str] | Content] = []
    for piece in (piece for block in blocks for piece in _read_block(block, left_out) if piece):
        last = runs[-1] if runs else None
        if not isinstance(piece, str):
            runs.append(piece)
        elif isinstance(last, list) and (cited or last[-1][-1].isspace() or piece[0].isspace()):
            last.append(piece)
        else:
            runs.append([piece])
    return tuple("".join(run) if isinstance(run, list) else run for run in runs)


def drop_thinking(block: Any, left_out: Counter[str]) -> Any:
    """A text, or a block of text, without the reasoning that it starts with."""
    if isinstance(block, str):
        block, count = THINKING.subn("", block)
        left_out[REASONING] += count
    elif type_of(block) in _TEXTS:
        return block | {name: drop_thinking(block[name], left_out) for name in ("text", "content") if name in block}
    return block


def read_result(value: Any, left_out: Counter[str], failed: bool = False) -> tuple[Content, ...]:
    """Read what a function returned: a text, blocks, or any other JSON. A failure is put into words."""
    blocks = as_list(value)
    is_content = any(type_of(each) in _BLOCKS and _PAYLOADS & each.keys() for each in blocks)
    content = read_content(blocks, left_out) if is_content or not blocks else (as_text(value),)
    return as_failure(content) if failed else content


def as_failure(content: tuple[Content, ...]) -> tuple[Content, ...]:
    """Make a result say that it is an error, unless it does."""
    if not (content and isinstance(content[0], str) and content[0].strip()):
        return ("Error", *content)
    return content if FAILURE.match(content[0].strip()) else (f"Error: {content[0].strip()}", *content[1:])


def omit(value: Any, left_out: Counter[str], what: Unshown = Unshown.UNKNOWN) -> Omitted:
    """Stand in for a part that cannot be shown, and count it under its own name."""
    kind = type_of(value) or (", ".join(value) if isinstance(value, dict) else "")
    left_out[f'Parts of the type "{kind[:60]}", which cannot be shown'] += 1
    return Omitted.of(what, json.dumps(value, sort_keys=True))


def _read_block(block: Any, left_out: Counter[str]) -> Iterator[Content]:
    kind = type_of(block)
    if not isinstance(block, dict):
        yield as_text(block)
    elif kind in REASONING_TYPES or block.get("thought") is True:
        left_out[REASONING] += 1
    elif kind in _SETTINGS:
        left_out[f'Parts of the type "{kind}", which are a provider\'s own settings'] += 1
    elif kind in _TEXTS or (not kind and "text" in block):
        left_out[CITATIONS] += bool(block.get("citations") or block.get("annotations"))
        yield as_text(member(block, "text", "refusal", "content", "logs"))
    elif kind in ("search_result", "web_search_result", "text_result"):
        title = " · ".join(filter(None, (as_text(block.get("title")), as_text(member(block, "source", "url")))))
        yield from _passage(member(block, "content", "snippet"), title, left_out)
    elif kind == "document" and type_of(source := block.get("source")) in ("text", "content"):
        yield from _passage(member(source, "data", "content"), as_text(block.get("title")), left_out)
    elif kind == "omitted" and block.get("what") in list(Unshown):
        yield Omitted(Unshown(block["what"]), re.sub("[^0-9a-f]", "", as_text(block.get("digest")))[:64])
    else:
        yield _read_media(block, kind, left_out)


def _passage(content: Any, title: str, left_out: Counter[str]) -> Iterator[Content]:
    pieces = read_content(content, left_out)
    yield Passage("\n\n".join(piece for piece in pieces if isinstance(piece, str)), title)
    yield from (piece for piece in pieces if not isinstance(piece, str))


def _read_media(block: dict[str, Any], kind: str, left_out: Counter[str]) -> Content:
    inner = member(block, "image_url", "source", "image", "file", "inline_data", "inlineData") or block
    mime = as_text(member(inner, "media_type", "mime_type", "mimeType", "modality"))
    data = as_text(member(inner, "data", "base64", "content", "file_data"))
    source = inner if isinstance(inner, str) else as_text(member(inner, "url", "uri", "path"))
    if kind in _PICTURES or mime.startswith("image") or data.startswith("data:image/"):
        if source or data:
            return picture(source or data, encoded=not source and kind != "uri")
        return omit(block, left_out, Unshown.PICTURE)
    known = (what for word, what in _UNSHOWN.items() if word in kind or mime.startswith(word))
    return omit(block, left_out, next(known, Unshown.FILE if kind in _FILES or mime else Unshown.UNKNOWN))


def picture(source: str, encoded: bool = False) -> Picture:
    """A picture by its address, path or data URL, or as bare base64."""
    bare = not source.startswith("data:") and (encoded or _BASE64.fullmatch(source))
    return Picture(f"data:image/*;base64,{source}" if bare else source)
