"""A study's list of names, applied to whatever a tool or a model wrote about a case."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import islice

from django.db.models import QuerySet

from evaluations.blinding.introductions import find_introductions
from evaluations.blinding.names import Masked, Name, Rule, mask, name_list, squeeze
from evaluations.conversations.parts import tools_words
from evaluations.conversations.plain_form import plain_form
from evaluations.models import Batch, Case, Item, Output, Study
from evaluations.models.statements import Prepared
from evaluations.schemes.answers import Span
from evaluations.schemes.protocol import Protocol
from evaluations.schemes.shapes import instructions

# Each costs another pass over the text.
MOST_INTRODUCED = 10


def tool_names(study: Study) -> tuple[str, ...]:
    newest = _newest_output.first(study)
    return _tool_names(study.pk, study.created_at, study.undo_count, newest) if newest else ()


@Prepared
def _newest_output(study: Study) -> QuerySet[Output, int]:
    return Output.with_exercises.filter(study=study).order_by("-pk").values_list("pk", flat=True)[:1]


@lru_cache(maxsize=100)
def _tool_names(study_id: int, created_at: datetime, undo_count: int, newest_output: int) -> tuple[str, ...]:
    """List a study's tools.

    It reads every output, so it is kept until one is added or withdrawn. The date tells apart studies that had one id.
    """
    return tuple(sorted(Output.with_exercises.filter(study=study_id).values_list("tool", flat=True).distinct()))


def study_names(study: Study) -> tuple[Name, ...]:
    if not (newest := _newest_output.first(study)):
        return names_for(study.protocol, (), ())
    key = (study.pk, study.created_at, study.undo_count, newest)
    return names_for(study.protocol, _tool_names(*key), _subjects(*key))


@lru_cache(maxsize=100)
def _subjects(study_id: int, created_at: datetime, undo_count: int, newest_output: int) -> tuple[str, ...]:
    """The words of tools' names that the last import of outputs found to be the study's subject."""
    scans = Batch.objects.filter(study=study_id, visible=True, summary__has_key="scan").order_by("-pk")
    return tuple(scans.values_list("summary__scan__subjects", flat=True).first() or ())


def names_for(protocol: Protocol, tools: Iterable[str], subjects: tuple[str, ...]) -> tuple[Name, ...]:
    aliases = [alias for facts in protocol.tools.values() for alias in facts.aliases or ()]
    known = frozenset([*tools, *protocol.tools, *aliases])
    return _name_list(known, protocol.masking.names, protocol.masking.ordinary, subjects)


_name_list = lru_cache(maxsize=100)(name_list)


class Masker:
    """Hides names for one case. Reviewers need those that the case uses, except where a tool calls itself by one."""

    def __init__(self, names: tuple[Name, ...], case: Case) -> None:
        self._names, self._case = names, case
        self._used: dict[Name, bool] = {}

    def __call__(self, text: str) -> Masked:
        return self.scan(text)[0]

    def scan(self, text: str) -> tuple[Masked, list[Name]]:
        """Mask a text, and list the names that it held. A conversation in JSON is shown in its plain form."""
        form = plain_form(text)
        masked, names = self.scan_as_written(form.transcript.text if form else text)
        return Masked(text, masked.hidden, form), names

    def scan_as_written(self, text: str) -> tuple[Masked, list[Name]]:
        found = list(self.matches(text))
        return mask(text, [*(span for _, span in found), *instructions(text)]), [name for name, _ in found]

    def matches(self, text: str) -> Iterator[tuple[Name, Span]]:
        squeezed = squeeze(text)
        introduced: dict[Name, None] = {}
        for start, end in self._introductions(text):
            name = Name(text[start:end], Rule.AS_A_NAME)
            introduced[name] = None
            yield name, (start, end)
        # A name that a text gave itself is hidden in the rest of that text too.
        for name in [name for name in (*self._names, *islice(introduced, MOST_INTRODUCED)) if name.opening in squeezed]:
            for span in name.find(text):
                if name not in self._used:
                    self._used[name] = name.is_used_in(self.own_words)
                if not self._used[name]:
                    yield name, span

    def _introductions(self, text: str) -> Iterator[Span]:
        """Each part is read by itself: a customer's name must stay, and a call's JSON is no quotation."""
        for offset, limit in tools_words(text):
            found = find_introductions(text[offset:limit], self._source, self._case.prompt)
            yield from ((offset + start, offset + end) for start, end in found)

    def _source(self) -> str:
        return f"{self._case.reference}\n{self._case.document.text if self._case.document else ''}"

    @cached_property
    def own_words(self) -> str:
        return f"{self._case.prompt}\n{self._source()}"


def masker(study: Study, case: Case) -> Masker:
    return Masker(study_names(study), case)


def cited_text(item: Item, hide: Masker) -> Masked:
    """What an item's spans point into. A case's own text is never masked, so its spans stay as they are."""
    if item.output is None or item.other_id:
        return Masked("")
    return hide(item.output.context if item.question.scheme.judges == "retrieval" else item.output.text)
