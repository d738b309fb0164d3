"""The questions and guidance from which a new study can start."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from evaluations.schemes.questions import Scheme, read_scheme


@dataclass(frozen=True)
class Template:
    title: str
    purpose: str
    # What to upload, in a sentence.
    brings: str
    guidance: str = ""
    definitions: tuple[dict[str, Any], ...] = ()
    stop: Literal["never", "when_decided"] = "never"
    suggestions: Literal["after", "never"] = "after"
    # The name of the example study that shows it.
    example: str = ""

    @property
    def questions(self) -> list[Scheme]:
        return [read_scheme(definition) for definition in self.definitions]


def _yes_or_no(key: str, prompt: str) -> dict[str, Any]:
    judged = {"type": "choice", "about": "output", "labels": ["yes", "no"], "pass": ["yes"], "primary": True}
    return {"key": key, "prompt": prompt, **judged}


TEMPLATES = {
    "evidence": Template(
        "Document evidence",
        "Reviewers say whether a document shows something, and cite the passage.",
        "PDF, Word or text files, or a sheet with a column of texts.",
        "Judge only what the document says. A mention or an intention is not evidence that something was done.",
        ({"key": "purpose", "prompt": "The document states its purpose", "type": "evidence"},),
    ),
    "comparison": Template(
        "Tool comparison",
        "Reviewers judge several tools' answers to one prompt, without knowing whose they are.",
        "A sheet with a column of prompts and one column for each tool.",
        "Judge each output by what it says, not by its length or its tone. Then pick the one that you would use.",
        (
            _yes_or_no("correct", "Is this output correct?"),
            {"key": "best", "prompt": "Which output is best?", "type": "preference"},
        ),
        stop="when_decided",
    ),
    "extraction": Template(
        "Extraction check",
        "Reviewers check what a tool extracted against the document, field by field if you list the fields.",
        "A sheet with each document's text or file name, and a column of extracted JSON for each tool.",
        "A value is correct if the document supports it, however it is formatted. An invented value is wrong.",
        (
            {
                "key": "extracted",
                "prompt": "Does this match the document?",
                "type": "choice",
                "about": "output",
                "labels": ["correct", "wrong", "missing"],
                "pass": ["correct"],
                "primary": True,
            },
        ),
    ),
    "scorer": Template(
        "Scorer audit",
        "Reviewers judge outputs blind, which shows how far an automatic scorer can be trusted.",
        'A sheet with prompts, outputs and a "judge" column of yes or no.',
        "Compare the output with the reference answer, where there is one. Other wording is fine if it means the same.",
        (_yes_or_no("correct", "Is this output correct?"),),
    ),
    "blank": Template(
        "A log, or a blank study",
        "A log brings its own questions. Otherwise you write them.",
        "Files of Inspect AI, promptfoo, lm-evaluation-harness, OpenTelemetry, Langfuse or Label Studio.",
    ),
}
# What the home page offers. These studies begin with their files, which bring the rest.
STARTS = {
    "documents": Template(
        "Document review",
        "Check a model's answers against your documents, and get a workbook with quotes and pages.",
        "PDFs, scans or Word files, with any sheet of the model's answers.",
        TEMPLATES["evidence"].guidance,
        example="evidence",
    ),
    "versions": replace(
        TEMPLATES["comparison"],
        title="Release check",
        purpose="Judge two versions of an agent blind, and learn whether the new one passes.",
        brings="A sheet or an evaluation log for each version, or one with both.",
        example="release",
    ),
    "ratings": Template(
        "Rating study",
        "Have outside reviewers add to your earlier ratings, and get a report on their agreement.",
        "A sheet of texts and their ratings, with a column or a row for each rater.",
        suggestions="never",
        example="ratings",
    ),
}


def is_from_a_template(scheme: Scheme) -> bool:
    return any(scheme in template.questions for template in TEMPLATES.values())
