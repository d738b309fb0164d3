"""Which of a task's data fields were judged, and the case or outputs that they make."""

import base64
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote

from evaluations.conversations.blocks import as_text, member
from evaluations.conversations.messages import is_conversation
from evaluations.errors import Invalid
from evaluations.formats import cells
from evaluations.formats.documents import extract
from evaluations.formats.foreign.conversion import Ask, filled_cells
from evaluations.formats.foreign.label_studio.export import Result, Task

TEXT, PROMPT, OUTPUT = "text", "prompt", "output"
ROLES = {TEXT: "The text to judge", PROMPT: "The prompt", OUTPUT: "A tool's output", "": "Hidden from reviewers"}

_PROMPT_FIELDS = ("prompt", "question", "instruction")
# An answer names only one field, so the others that it was about are told by their names.
_COMPANIONS = (
    {"premise", "hypothesis"},
    {"query", "document", "passage"},
    {"claim", "evidence"},
    {"source_text", "original", "translation"},
    {"article", "summary"},
)
_PLACES = [("1", "a", "first", "left"), ("2", "b", "second", "right"), ("3", "c", "third"), ("4", "d", "fourth")]
_PLACED = re.compile(
    r"(.*?)[ _-]?(\d|(?<![a-z])(?:[a-d]|first|second|third|fourth|left|right))|(first|second|left|right)_(.+)"
)
_ABOUT_THE_TASK = re.compile(r"(^|_)(id|model|system|tool|label|gold|reference|meta\w*|annotator|split)s?(_?\w)?$")
_STORED_FILE = re.compile(
    r"/data/(upload|local-files)/.+|(s3|gs|azure-blob)://.+|https?://\S+\.(txt|md|html?|pdf)(\?\S*)?"
)
_PICTURE = re.compile(r"\.(png|jpe?g|gif|webp|bmp)$", re.IGNORECASE)


def as_messages(value: Any) -> list[Any] | None:
    """A dialogue's turns as messages, or None if the value is no dialogue."""
    if not (isinstance(value, list) and value):
        return None
    if is_conversation(value):
        return value
    turns = [(member(each, "author", "speaker", "role", "name"), member(each, "text", "content")) for each in value]
    if not all(isinstance(text, str) for _, text in turns):
        return None
    return [{"role": as_text(speaker) or "speaker", "content": text} for speaker, text in turns]


def _place(name: str) -> tuple[str, int] | None:
    """A name's stem and its place among its like: `answer` and 1 for `answer_b`."""
    if not (found := _PLACED.fullmatch(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())):
        return None
    stem, word = (found[1], found[2]) if found[2] else (found[4], found[3])
    return stem, next((n for n, words in enumerate(_PLACES) if word in words), int(word) - 1 if word.isdigit() else 0)


def _with_companions(names: Sequence[str], fields: Sequence[str]) -> list[str]:
    stems = {place[0] for name in names if (place := _place(name))}
    kin = {each for group in _COMPANIONS if group & {name.lower() for name in names} for each in group}
    found = [each for each in fields if each in names or each.lower() in kin or (_place(each) or (None,))[0] in stems]
    return sorted(found, key=lambda each: (_place(each) or ("", 0))[1])


def choose_roles(tasks: Sequence[Task], results: Sequence[Result], answers: Mapping[str, str]) -> dict[str, str]:
    """Each field's role, in the order in which they show: as the user says, or else as the answers point."""
    lengths, quoted = Counter[str](), Counter[str]()
    fields = list(dict.fromkeys(name for task in tasks for name in task.data))
    for task in tasks:
        spans = [result for result in task.results if result.is_span and result.value.text]
        for name, value in task.data.items():
            if isinstance(value, str) or as_messages(value):
                lengths[name] += len(as_text(value))
                quoted[name] += isinstance(value, str) and any(span.locate(value) for span in spans)
    given = _read_answers(answers, fields)
    free = [name for name in fields if name in lengths and name not in given]
    spelled = {name.lower(): name for name in free}
    named = [spelled[each.lower()] for result in results for each in result.targets if each.lower() in spelled]
    judged = [*{*named, *([max(free, key=quoted.__getitem__)] if any(quoted[name] for name in free) else [])}]
    likely = sorted(
        free,
        key=lambda it: (it == "text", not _ABOUT_THE_TASK.search(it.lower()), it not in _PROMPT_FIELDS, lengths[it]),
        reverse=True,
    )
    roles = {}
    if any(result.is_pair for result in results) and OUTPUT not in given.values():
        sides = [
            spelled[each.lower()] for one in results if one.is_pair for each in one.targets if each.lower() in spelled
        ]
        sides = [each for each in dict.fromkeys(sides) if each not in _PROMPT_FIELDS] or likely[:1]
        roles = dict.fromkeys(sides if sides[1:] else _with_companions(sides, free), OUTPUT)
    elif not judged and not {TEXT, OUTPUT} & set(given.values()):
        judged = likely[:1]
    texts = [name for name in _with_companions(judged, free) if name not in roles]
    has_more = roles or {TEXT, OUTPUT} & set(given.values()) or any(name not in _PROMPT_FIELDS for name in texts)
    prompts = [
        name for name in free if name in _PROMPT_FIELDS and (name not in texts or (has_more and not quoted[name]))
    ]
    roles = dict.fromkeys(prompts, PROMPT) | {name: TEXT for name in texts if name not in prompts} | roles | given
    return roles | {name: "" for name in fields if name not in roles}


def _read_answers(answers: Mapping[str, str], fields: Sequence[str]) -> dict[str, str]:
    spelled, given = {cells.folded(name): name for name in fields}, {}
    for typed, answer in answers.items():
        name = typed if typed in fields else spelled.get(cells.folded(typed.removeprefix("data.")))
        if name is None:
            raise Invalid(f'The tasks have no field "{typed}". They have: {", ".join(fields)}.')
        role = {"messages": TEXT, "images": TEXT, "file": TEXT, "metadata": ""}.get(answer.lower(), answer.lower())
        if role not in ROLES:
            raise Invalid(f'The field "{name}" can be text, prompt, output, or empty to keep it hidden.')
        given[name] = role
    return given


def ask_roles(roles: Mapping[str, str]) -> list[Ask]:
    return (
        [Ask(name, f'What is the field "{name}"?', ROLES, role) for name, role in roles.items()]
        if len(roles) > 1
        else []
    )


@dataclass
class Shown:
    """One task's fields as cells."""

    case: dict[str, Any]
    # The text of each field that spans can point into, and where it starts in the case's text or in its output.
    texts: dict[str, tuple[str, int]] = field(default_factory=dict)
    # By field: its tool, and the cells that hold it.
    outputs: dict[str, dict[str, Any]] = field(default_factory=dict)


class FieldReader:
    """Reads tasks' fields by their roles, and the files that they name from those that came along."""

    def __init__(self, roles: Mapping[str, str], documents: Sequence[Path]) -> None:
        self.roles, self.files_read = roles, set[Path]()
        self._files = defaultdict(list)
        for path in documents:
            self._files[cells.folded(path.name)].append(path)

    def named(self, role: str) -> list[str]:
        return [name for name, each in self.roles.items() if each == role]

    def read(self, data: Mapping[str, Any]) -> Shown:
        """Raises `Invalid`, with a cause alone, for a file that is missing or cannot be read."""
        # The prefix keeps a field such as `reference` or `file` from being taken for one of the table's own columns.
        shown = Shown({f"data_{name}": value for name, value in data.items() if not self.roles[name]})
        messages, pictures = list[Any](), list[str]()
        texts: dict[str, dict[str, str]] = {TEXT: {}, PROMPT: {}}
        for role in (PROMPT, TEXT):
            for name, column, value in self._contents(data, role):
                if column == "text":
                    texts[role][name] = value
                else:
                    (messages if column == "messages" else pictures).extend(value)
        text = ""
        for name, own in texts[TEXT].items():
            text += ("\n\n" if text else "") + (
                f"{name}:\n" if len(self.named(TEXT)) > 1 and len(texts[TEXT]) > 1 else ""
            )
            shown.texts[name], text = (own, len(text)), text + own
        prompts = texts[PROMPT]
        prompt = "\n\n".join(f"{name}: {own}" if len(prompts) > 1 else own for name, own in prompts.items())
        if messages and prompt:
            messages, prompt = [{"role": "user", "content": prompt}, *messages], ""
        shown.case |= filled_cells(
            {"prompt": prompt, "text": text, "messages": messages or None, "images": pictures or None}
        )
        tools = self._name_tools(data)
        for name, column, value in self._contents(data, OUTPUT):
            shown.outputs[name] = {"tool": tools[name], column: value}
            shown.texts |= {name: (value, 0)} if column == "text" else {}
        return shown

    def _name_tools(self, data: Mapping[str, Any]) -> dict[str, str]:
        """Each output's tool: the model that a field such as `model_a` names, or else the output's own field."""
        outputs = self.named(OUTPUT)
        models = {
            place[1]: cells.key(value)
            for name, value in data.items()
            if (place := _place(name))
            and place[0] in ("model", "model_name", "system", "tool")
            and not self.roles[name]
        }
        names = [models.get((_place(name) or ("", -1))[1]) or name for name in outputs]
        return dict(zip(outputs, names if len(set(names)) == len(names) else outputs, strict=True))

    def _contents(self, data: Mapping[str, Any], role: str) -> Iterator[tuple[str, str, Any]]:
        """Each field of this role that holds something, with the column that it belongs in and its cell."""
        for name in self.named(role):
            value = data.get(name)
            if messages := as_messages(value):
                yield name, "messages", messages
            elif isinstance(value, str) and value.startswith("data:image/"):
                yield name, "images", [value]
            elif isinstance(value, str) and role != PROMPT and _STORED_FILE.fullmatch(value.strip()):
                yield name, *self._read_file(name, value.strip())
            elif text := cells.text(value):
                yield name, "text", text

    def _read_file(self, name: str, address: str) -> tuple[str, Any]:
        wanted = PurePosixPath(unquote(address.partition("?d=")[2] or address.partition("?")[0])).name
        # Label Studio puts eight random digits before the name of a file that is uploaded to it.
        spellings = (wanted, re.sub("^[0-9a-f]{8}-", "", wanted))
        paths = next(filter(None, (self._files.get(cells.folded(each)) for each in spellings)), [])
        if len(paths) != 1:
            what = "several files have that name" if paths else "add that file to the same upload"
            raise Invalid(f'"{name}" holds only the address of the file {wanted}, not its content; {what}')
        self.files_read.add(paths[0])
        if _PICTURE.search(wanted):
            return "images", [f"data:image/*;base64,{base64.b64encode(paths[0].read_bytes()).decode()}"]
        document = extract(paths[0])
        if document.failure:
            raise Invalid(f"the file {wanted} could not be read. {document.failure}")
        return "text", document.text
