"""What the words of a header say about its column."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from evaluations.formats.tables import column_name
from evaluations.importers.sources import COLUMN_NAMES

Words = tuple[str, ...]

_WORD = re.compile(r"\d+|[^\W\d_]+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Whole headers, without spaces or signs, the likeliest first.
NAMES = {
    role: tuple(names.split())
    for role, names in {
        "case": "case caseid id key itemid sampleid questionid taskid promptid exampleid instanceid qid uid uuid item "
        "docid documentid nr no number idx",
        "file": "file filename path filepath pdf documentfile documentname attachment datei fichier",
        "prompt": "prompt instruction question query input request task problem frage pregunta meaning mr",
        "document": "document text documenttext body content passage paragraph article sourcetext source src story "
        "contract report sentence original context texte texto dokument",
        "reference": "reference referenceanswer",
        "family": "family familyid group groupid",
        "tool": "tool system toolname systemname systemid sys sysname model modelname modelid provider candidate "
        "engine variant method generator llm bot modell modèle modele modelo modello système systeme sistema",
        "run": "run runid trial epoch repeat",
        "context": "context contexts retrieved retrievedcontext retrievedcontexts",
        "seconds": "seconds latencys durations worktimeinseconds",
        "reviewer": "reviewer annotator rater coder labeler labeller annotatorid reviewerid raterid coderid workerid "
        "worker evaluator evaluatorid assessor participant participantid prolificpid prolificid respondent "
        "respondentid reviewername ratername annotatorname reviewedby ratedby codedby labeledby labelledby "
        "annotatedby bewerter bewerterin prüfer gutachter évaluateur evaluateur annotateur evaluador anotador "
        "valutatore beoordelaar judge judgeid",
        "respondent": "yourname yourcode emailaddress email username name userid user responseid",
        "question": "question questionkey criterion criteria aspect dimension",
        "model": "model modelname judge judgemodel scorer grader",
        "label": "label verdict rating annotation judgment judgement winner preference preferred vote choice best "
        "better decision grade prediction score state answer response value bewertung urteil gewinner gagnant ganador",
        "note": "note notes comment comments remark remarks",
        "rationale": "rationale explanation reasoning",
        "system_message": "system systemprompt systemmessage instructions",
        "at": "at timestamp submittime recordeddate",
    }.items()
}
# Single words, wherever they stand in a header.
OUTPUT = _set(
    "output outputs response responses completion completions generation generations generated answer reply "
    "translation summary hypothesis hyp mt realisation realization utterance decoded simplified simplification "
    "candidate prediction pred simp extraction extracted chosen rejected antwort réponse respuesta "
    "ausgabe reponse sortie risposta resposta antwoord"
)
SOURCE = _set("source src original orig")
PROMPT = _set("question prompt query input request instruction task frage pregunta")
# What someone said of a case or an output, or what it was meant to be. None of it is for a blind reviewer.
REMARK = _set(
    "note notes comment comments remark remarks feedback rationale explanation reasoning reason reasons why "
    "justification critique criticism review evaluation eval assessment analysis opinion thought thoughts observation "
    "observations verdict judgment judgement judge grader scorer rater annotator reviewer coder rating score label "
    "correction corrected edit edited postedit suggestion issue issues error errors finding findings conclusion "
    "kommentar bemerkung anmerkung begründung notiz commentaire remarque comentario comentarios observaciones "
    "opmerking commento winner preference preferred vote best better worse wrong incorrect explain your"
)
EXPECTED = _set("expected gold golden truth target ideal correct reference ref refs solution rubric key true")
# The same in other languages, without accents. These inflect and join their words, so a part of a word counts.
_FOREIGN_REMARK = re.compile(
    r"[ck]omm?ent(?:a|o)|merk[ui]ng|begrund|bewert|beurteil|urteil|einschatz|gutacht|prufer|korrekt|korrig|erwart|"
    r"muster|losung|referen[zt]|richtig|\bsoll|notiz|fehler|remarque|attendu|corrig|correct[aeo]\b|\bbonne\b|"
    r"justifica|explica|evalua(?:ci|dor|teur)|\bavis\b|ideal[e]|esperad|observac|\battes[ao]|corrett|corret[ao]|"
    r"verwacht|juiste|toelicht|коммент|эталон|ожида|правильн|备注|備考|评论|评语|理由|参考|标准答案|正解|コメン"
)
# Before a word for an output, these say that a person wrote or mended it.
BY_A_PERSON = _set(
    "human expert teacher official desired accepted wanted intended canonical suggested revised rewritten improved "
    "fixed manual my checked verified reviewed approved"
)
# And these say no more than that a tool did.
BY_A_TOOL = _set(
    "model system tool bot chatbot assistant agent ai llm machine actual final raw text predicted the of from"
)
DESCRIPTIVE = _set(
    "category topic subject domain difficulty language lang source url link date time timestamp year month day author "
    "owner tag tags type title name id index idx status cost price latency token tokens length words count number "
    "turn round order position page version level priority age progress duration finished temperature seed batch "
    "template system settings config unnamed column description keywords region country"
)
# Those of them that describe a case, and not an output or an answer.
OF_A_CASE = _set("category topic subject domain difficulty language lang region")
CRITERION = _set(
    "quality fluency adequacy coherence consistency relevance accuracy helpfulness naturalness informativeness "
    "grammaticality grammar simplicity faithfulness factuality factual correctness overall severity clarity "
    "completeness safety toxicity engagingness groundedness readability sentiment"
)
# What was worked out from the outputs or from other answers. It is nobody's own answer.
DERIVED = _set(
    "bleu rouge meteor ter chrf comet bertscore bleurt sari perplexity ppl mean avg average median std total final "
    "consensus majority agreed agreement agree adjudicated aggregate aggregated resolution combined"
)
PERSON = _set("reviewer annotator rater coder labeler labeller worker evaluator assessor expert human r a annot ann")
SCORER = _set("judge scorer grader prediction predicted pred auto automatic llm ai model classifier reward")
# A 1 under one of these means that the run went well.
SUCCESS = _set("reward success successful pass passed correct solved resolved")
FILLER = _set("is the of by for from answer answers label labels score scores rating ratings verdict result vote")
# Records that hold what is known about a row, and not its content.
ASIDE = _set("info meta metadata extra extras debug config settings params parameters usage annotations details")

_MODEL = re.compile(
    r"(?<![a-z])(?:(?:chat)?gpt|claude|gemini|gemma|llama|mistral|mixtral|qwen|deepseek|grok|sonnet|opus|haiku|vicuna|"
    r"alpaca|falcon|copilot|bard|deepl|openai|anthropic|bart|pegasus|dall.?e|midjourney|sdxl|imagen|flux|t5|o[134]|phi)(?![a-z])",
    re.IGNORECASE,
)
_VERSION = re.compile(r"(?:model|system|tool|bot|version|variant|v) ?(?:\d+(?: \d+)*|[a-e]\b)|baseline|ours")
_SIDES = ("a b c d e f", "1 2 3 4 5 6", "left right", "first second third", "x y", "0 1 2 3", "chosen rejected")

# These help to find a header below a title. Words that are often a cell's value are left out.
KNOWN_HEADERS = COLUMN_NAMES | _set(
    "id case_id item_id sample_id doc_id document_id question_id nr input query instruction file_name document body "
    "content output response answer system annotator rater coder worker_id timestamp participant rating score winner "
    "verdict notes comment expected"
)


@lru_cache(maxsize=10_000)
def words_of(header: str) -> Words:
    """A header's words and numbers in lower case, so that `caseId`, `Case ID` and `case_id` are alike."""
    return tuple(_WORD.findall(column_name(_HUMP.sub(" ", header))))


def is_a_name(header: str) -> bool:
    """Whether a header is one that columns often have."""
    words = words_of(header)
    if "".join(words) in _ALL_NAMES or column_name(header) in KNOWN_HEADERS:
        return True
    return 0 < len(words) < 4 and header[-1] not in ".!?" and words[-1] in OUTPUT | PROMPT | REMARK | DESCRIPTIVE


def is_foreign_remark(header: str) -> bool:
    """Whether a header names a comment, a judgment or an expected answer in another language than English."""
    letters = unicodedata.normalize("NFD", " ".join(words_of(header)))
    return bool(_FOREIGN_REMARK.search("".join(each for each in letters if not unicodedata.combining(each))))


def names_a_model(text: str) -> bool:
    """Whether a text has the name of a well-known language model in it."""
    return bool(_MODEL.search(text))


def names_a_tool(header: str) -> bool:
    """Whether a header names a model, or a version such as `v2` or `Model B`."""
    return names_a_model(header) or bool(_VERSION.fullmatch(" ".join(words_of(header))))


def split_side(words: Words) -> tuple[Words, str]:
    """Take the mark of a side off a header, as in `response_a` and `left_model`."""
    if len(words) > 1 and words[-1] in _ALL_SIDES:
        return words[:-1], words[-1]
    if len(words) > 1 and words[0] in _ALL_SIDES:
        return words[1:], words[0]
    if len(words) == 3 and words[1] in _ALL_SIDES:
        return words[::2], words[1]
    return ((), words[0]) if len(words) == 1 and words[0] in _ALL_SIDES else (words, "")


def order_sides(headers: Sequence[str]) -> list[int]:
    """The places of these headers from the first side to the last: by their marks, or else as they stand."""
    marks = [split_side(words_of(header))[1] for header in headers]
    for sides in map(str.split, _SIDES):
        if sorted(marks) == sorted(sides[: len(marks)]):
            return [marks.index(side) for side in sides[: len(marks)]]
    return list(range(len(headers)))


def side_place(mark: str) -> int | None:
    """The place from 0 of a side such as `b`, `2` or `right`."""
    return next((sides.index(mark) for sides in map(str.split, _SIDES[:4]) if mark in sides), None)


def without(words: Words, part: Words) -> Words | None:
    """The words that are left once `part` is taken out, or None if it is not among them."""
    for start in range(len(words) - len(part) + 1) if part else ():
        if words[start : start + len(part)] == part:
            return words[:start] + words[start + len(part) :]
    return None


_ALL_NAMES = {name for names in NAMES.values() for name in names}
_ALL_SIDES = _set(" ".join(_SIDES))
