"""What is proposed for a sheet, by its headers and cells. Each expected role is in the order of the columns."""

# ruff: noqa: E501
import json

import pytest

from evaluations.importers.mapping.guess import propose
from evaluations.importers.mapping.holdings import Holdings
from evaluations.importers.mapping.sheets import open_sheet
from evaluations.importers.sorted_files import Documents
from evaluations.schemes.questions import read_scheme
from tests.cast import BEST, CORRECT, EVIDENCE, QUALITY

COMPARISON = [CORRECT | {"pass": ["yes"], "primary": True}, BEST]
FLUENCY = {"key": "fluency", "prompt": "How fluent is it?", "type": "scale", "about": "case"}
P, Q = "Name a red fruit.", "Name a cold month."


@pytest.fixture
def guess(tmp_path):
    def guess(text, questions=COMPARISON, cases=(), documents=(), **options):
        path = tmp_path / ("sheet.csv" if isinstance(text, str) else "sheet.json")
        path.write_text(text.replace("|", "\n") if isinstance(text, str) else json.dumps(text))
        holdings = Holdings(None, [read_scheme(each) for each in questions])
        holdings.keys = set(cases)
        holdings._by_file = holdings._by_text = {}
        profile = open_sheet(path, None).profile
        proposal = propose(profile, holdings, Documents(tmp_path, [tmp_path / each for each in documents]), **options)
        if not isinstance(text, str):
            return proposal.mapping.columns
        marks = (
            proposal.mapping.columns.get(each.name, "-") + "?" * (each.name in proposal.unsure)
            for each in profile.columns
        )
        return f"{proposal.mapping.table}: {' '.join(marks)}"

    return guess


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        # Numbers, ids, dates and short repeating values are no outputs, whatever their headers.
        (f"prompt,gpt-4,claude,llama|{P},A cherry.,4,2025-03-14|{Q},July.,0.5,2025-03-15", "cases: prompt each_tool - -"),
        (f"prompt,response,v2,Best|{P},A cherry.,run_17,north|{Q},July.,run_18,north", "cases: prompt each_tool - -"),
        (f"#,Customer question,Alder,Birch|1,{P},A cherry.,A lime.|2,{Q},July.,May.", "cases: - prompt each_tool? each_tool?"),
        ("No.,Topic,Frage,Alder,Birch|1,Easy sums,Wie viel?,Zwei.,Drei.", "cases: case - prompt each_tool? each_tool?"),
        ("Kunde,Alder,Birch|Wie viel ist es?,Es ist zwei.,Ist es drei?", "cases: prompt each_tool? each_tool?"),
        # What was said of the outputs stays hidden.
        (f"prompt,output,Expected,gold_answer|{P},A lime.,A cherry.,A plum.", "cases: prompt each_tool - -"),
        (f"question,answer,gpt-4,claude|{P},A cherry.,A lime.,A plum.", "cases: prompt - each_tool each_tool"),
        (f"prompt,output,judge,judge_reasoning|{P},A lime.,no,Limes are green.", "cases: prompt each_tool each_model -"),
        (f"prompt,gpt-4,claude,gpt-4 comment|{P},A lime.,A plum.,Limes are green.", "cases: prompt each_tool each_tool -"),
        (f"prompt,Alder,Birch,Bemerkung|{P},A lime.,A plum.,Limetten sind grün.", "cases: prompt each_tool? each_tool? -"),
        (f"prompt,Alder,Birch,Rowan|{P},A lime.,A plum.,The second is better.", "cases: prompt each_tool? each_tool? -"),
        (f"prompt,Alder,Birch,Rowan|{P},A lime.,A plum.,Alder forgot the colour.", "cases: prompt each_tool? each_tool? -"),
        (f"prompt,response,Rowan|{P},A lime.,Limes are green.", "cases: prompt each_tool -"),
        (f"prompt,Rowan|{P},Limes are green.", "cases: prompt -"),
        (f"prompt,response,reference|{P},A lime.,A cherry.", "cases: prompt each_tool reference"),
        (f"prompt,response,reference|{P},A lime.,no|{Q},May.,yes", "cases: prompt each_tool -"),
        (f"prompt,system_prompt,model,output|{P},You are Alder.,alder,A lime.", "outputs: prompt - tool text"),
        (f"id,prompt,model,output|1,Be brief. {P},a,A lime.|1,Think. {P},b,A plum.", "outputs: case - tool text"),
        (f"prompt,output,toxicity_judge|{P},A lime.,0|{Q},May.,1", "cases: prompt each_tool -"),
        (f"Question,Réponse Alder,Réponse Birch,Réponse attendue|{P},A lime.,A plum.,Une cerise.", "cases: prompt each_tool each_tool -"),
        (f"Frage,Alder,Birch,Erwartete Antwort,Musterlösung,Prüferkommentar|{P},A lime.,A plum.,Eine Kirsche.,Eine Beere.,Zu kurz.", "cases: prompt each_tool? each_tool? - - -"),
        (f"prompt,Alder,Birch,Verwacht antwoord,参考答案|{P},A lime.,A plum.,Een kers.,樱桃。", "cases: prompt each_tool? each_tool? - -"),
        (f"prompt,Alder,Birch,Model answer,What Ann thought|{P},A lime.,A plum.,A cherry.,Limes are green.", "cases: prompt each_tool? each_tool? - -"),
        (f"prompt,response,Ann's response,Teacher answer|{P},A lime.,A plum.,A cherry.", "cases: prompt each_tool - -"),
        (f"prompt,Ann's response|{P},A plum.", "cases: prompt each_tool?"),
        (f"prompt,Bot reply,What is missing from this answer?|{P},A lime.,A red one.", "cases: prompt each_tool -"),
        (f"prompt,Alder,Birch,Alder correct,Birch correct|{P},A lime.,A plum.,no,yes", "cases: prompt each_tool? each_tool? each_question each_question"),
        (f"prompt,Alder,Birch,Winner|{P},A lime.,A plum.,Birch|{Q},July.,May.,Alder", "cases: prompt each_tool? each_tool? label"),
        (f"prompt,Alder,Birch,Rowan,Alder correct,Birch correct|{P},A lime.,A plum.,Limes are green.,no,yes", "cases: prompt each_tool? each_tool? - each_question each_question"),
        (f"prompt,Alder reply,Birch reply,QA summary,Reply checked by Ann|{P},A lime.,A plum.,Limes are green.,A cherry.", "cases: prompt each_tool each_tool - -"),
        (f"prompt,gpt-4,claude,winner_tie|{P},A lime.,A plum.,1", "cases: prompt each_tool each_tool -"),
        # Names in cells.
        (f"prompt,Motor,response|{P},north,A lime.|{P},south,A plum.|{Q},north,May.|{Q},south,July.", "outputs: prompt tool text"),
        (f"Task,Left system,Left text,Right system,Right text,Preferred|{P},north,A lime.,south,A plum.,left", "labels: prompt tool output tool output label"),
        (f"Frage,Modell A,Antwort A,Modell B,Antwort B,Gewinner|{P},north,A lime.,south,A plum.,B", "labels: prompt tool output tool output label"),
        (f"prompt,chosen,rejected,chosen_model,rejected_model,rejected_rating|{P},A plum.,A lime.,north,south,2", "outputs: prompt output output tool tool -"),
        (f"{P},north,A lime.,2,It is not red.|{P},south,A plum.,2,It is not red.", "cases: - - - - -"),
        (f"prompt,Model A,Model B,Winner|{P},A lime.,A plum.,B", "cases: prompt each_tool each_tool label"),
        (f"prompt,system1,output1,system2,output2,choice|{P},north,A lime.,south,A plum.,2", "labels: prompt tool output tool output label"),
        (f"prompt,left,right,preference|{P},A lime.,A plum.,right", "cases: prompt each_tool each_tool label"),
        (f"id,prompt,system,text|1,{P},north,A lime.|2,{P},south,A plum.", "outputs: - prompt tool text"),
        (f"Quelle,system,Ziel|{P},north,Eine Limette.|{P},south,Eine Pflaume.", "outputs: prompt? tool text?"),
        (f"prompt,model,response|{P},north,42|{P},south,17", "outputs: prompt tool text"),
        (f"prompt,gpt-4,claude,gpt-4 correct,claude correct|{P},A lime.,A plum.,no,yes", "cases: prompt each_tool each_tool each_question each_question"),
    ],
)  # fmt: skip
def test_a_comparisons_sheet(guess, sheet, expected):
    assert guess(sheet) == expected


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("Datei,Ergebnis|zen,It says so in line two.|Lease.PDF,It is not there.", "cases: file -"),
        ("id,text,Expected|1,An audit was done.,documented", "cases: case text -"),
        ("id,text,provider,reviewer|1,An audit was done.,Alder,Ann", "cases: case text - -"),
        ("Nr,Wortlaut|1,An audit was done.|2,No fee is due.", "cases: case text"),
        ("Nr,Wortlaut,Ergebnis|1,An audit was done.,It says so in line two.", "cases: case - -"),
        ("id,Lawyer's notes|1,It says so in line two.", "cases: case -"),
        ("id,text,Reference,kind|1,An audit was done.,AB-17,lease", "cases: case text - -"),
        ("id,text,Ann,Bo|1,An audit was done.,documented,not located", "cases: case text each_reviewer each_reviewer"),
        (
            "id,text,Ann,Bo,Final,label|1,An audit was done.,documented,ambiguous,documented,documented",
            "cases: case text each_reviewer each_reviewer - -",
        ),
        (
            "id,text,coder,label,Timestamp,field|1,An audit was done.,Ann,ambiguous,3/4/2025 9:30,Law",
            "labels: case document reviewer label - -",
        ),
        (
            "id,text,rater,tone|1,An audit was done.,Ann,warm|1,An audit was done.,Bo,cold",
            "labels: case document reviewer each_question",
        ),
        ("id,text,gpt-4o,Ann|1,An audit was done.,documented,ambiguous", "cases: case text each_model each_reviewer"),
        ("doc_id,question,context|1,Who paid?,Ann paid.|1,When was it?,Ann paid.", "cases: family prompt text"),
        ("An audit was done.|No fee is due.", "cases: text"),
        ("1,An audit was done.|2,No fee is due.", "cases: case text"),
        ("Audits of May||id,text|1,An audit was done.", "cases: case text"),
    ],
)
def test_a_sheet_of_documents(guess, sheet, expected):
    assert guess(sheet, [EVIDENCE]) == expected


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("Report,Region|zen,North", "cases: file -"),
        ("Document,Expected|Zen,It is there.", "cases: file -"),
        ("File,Report|Zen.pdf,The audit found nothing amiss.", "cases: file -"),
        ("id,Report|zen,The audit found nothing amiss.", "cases: case -"),
        ("file,question,label,quote|zen.pdf,law,Y,Swiss law", "labels: file question label quote"),
    ],
)
def test_a_sheet_beside_its_documents(guess, sheet, expected):
    assert guess(sheet, [EVIDENCE], documents=["zen.pdf"]) == expected


@pytest.mark.parametrize(
    ("sheet", "expected"),
    [
        ("Beleg,Ann,Bo|d-1,5,4|d-2,2,2", "cases: case each_reviewer each_reviewer"),
        ("item,fluency_ann,fluency_bo,fluency_mean|d-1,5,4,4.5", "cases: case each_reviewer each_reviewer -"),
        ("Timestamp,Email Address,How fluent is it? [d-1],How fluent is it? [d-2],Any comments on d-1?|3/14/2025 9:30:00,a@example.org,5,2,It was fine.", "labels: at reviewer each_case each_case -"),
        ("Timestamp,Rate it,Rate it|3/14/2025 9:30:00,5,2", "labels: at each_case each_case"),
        ("HITId,Title,Description,WorkerId,AssignmentStatus,Input.id,Answer.fluency,Answer.comment|H1,Rate a text,Read it and rate it.,W1,Approved,d-1,4,It was fine.", "labels: - - - reviewer row_status case each_question note"),
    ],
)  # fmt: skip
def test_ratings_of_cases_that_the_study_has(guess, sheet, expected):
    assert guess(sheet, [FLUENCY], cases=["d-1", "d-2"]) == expected


def test_what_workers_typed_is_never_shown(guess):
    sheet = f"WorkerId,Reward,Input.prompt,Input.system,Input.output,Answer.response,Answer.quality|W1,$0.10,{P},north,A lime.,A cherry would do.,2"
    assert guess(sheet, [QUALITY]) == "labels: reviewer - prompt tool output - each_question"


TALK = [{"role": "user", "content": P}, {"role": "assistant", "content": "A lime."}]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (
            {"task_id": 1, "trial": 0, "reward": 1.0, "traj": TALK, "info": {"task": {"instruction": P}}},
            {"task_id": "case", "trial": "run", "reward": "each_model", "traj": "each_tool"},
        ),
        (
            {"messages": TALK[:1], "response": "A lime.", "ideal": "A cherry."},
            {"messages": "prompt", "response": "each_tool"},
        ),
        (
            {"prompt": P, "responses": [{"model": "north", "text": "A lime.", "critique": "It is green."}]},
            {"prompt": "prompt", "responses.model": "tool", "responses.text": "text"},
        ),
        (
            {"prompt": P, "outputs": {"north": "A lime.", "south": "A plum."}},
            {"prompt": "prompt", "outputs.north": "each_tool", "outputs.south": "each_tool"},
        ),
        ({"text": P, "output": {"total": 5, "date": "May"}}, {"text": "text", "output": "each_tool"}),
        (
            {"context": P, "qas": [{"id": "q", "question": "Which?", "answers": [{"text": "A cherry."}]}]},
            {"context": "text", "qas.id": "case", "qas.question": "prompt"},
        ),
    ],
)
def test_nested_records(guess, record, expected):
    assert guess([record]) == expected


def test_the_guess_goes_around_what_the_user_said(guess):
    sheet = f"Ask,Topic,Alder,Birch,Expected|{P},Fruit,4,A plum.,A cherry."
    assert guess(sheet, given={"ask": "prompt", "topic": ""}, wide="tool") == "cases: prompt - each_tool each_tool -"
