"""What a simulated reviewer sends for a sheet."""

from evaluations.schemes.questions import fold
from tests.machine.contents import note_by


def answers_to(sheet, name, random=None):
    """Mostly the answers that practice takes as right; always, without `random`."""
    questions = {question["key"]: question for question in sheet["questions"]}
    answers = []
    for ask in sheet["asks"]:
        question = questions[ask["question"]]
        usual, other = ("not_located", "ambiguous") if question["type"] == "evidence" else ("yes", "no")
        label = other if random and random.random() < 0.25 else usual
        answers.append({**ask, "label": label, "note": note_by(name)})
    return answers


def as_said(sheet, answers):
    """Each label by its question and the first word of its output."""
    words = {output["slot"]: output["text"].split()[0] for output in sheet["outputs"]}
    return {(each["question"], words.get(each["slot"], "")): fold(each["label"]) for each in answers}
