import pytest

from evaluations.scoring.short_answers import holds_answer, is_same_answer

# A reference, what equals it, what only holds it, and what does neither.
ANSWERS = [
    ("The Eiffel Tower.", ["eiffel tower", "**Eiffel Tower**", '"the Eiffel-Tower"'], ["an Eiffel Tower toy"], []),
    ("eiffel tower", ["The Eiffel Tower."], [], []),
    ("in the Gospel of Luke", ["in gospel of luke"], [], []),
    ("Once Upon A Time", ["once upon a time", "once upon time"], [], []),
    ("a dog", ["Dog", "the dog"], ["It's my dog", "it's dog food"], ["dogs"]),
    ("Hepatitis A", ["hepatitis a."], ["Hepatitis A virus"], ["Hepatitis B", "Hepatitis", "Hepatitis, a disease"]),
    ("vitamin A deficiency", ["Vitamin-A deficiency"], [], ["vitamin D deficiency", "vitamin deficiency"]),
    ("C#", ["c#.", "C♯", "`C#`"], ["In C#, yes", "C# 12"], ["C", "C++", "F#"]),
    ("C", ["c", "(C)", "**C**", "C."], ["It is C, I think", "C - Paris"], ["C#", "C++", "C++11", "C+", "D.C."]),
    ("C++", ["c++"], ["C++11", "Use C++."], ["C", "C#", "C+"]),
    ("O-", ["o-", "O−", "O -", "O-."], ["Type O- blood"], ["O", "O+", "O-ring"]),
    ("O", ["o"], ["Type O blood"], ["O-", "O+", "It is O-."]),
    ("AB+", ["ab +"], [], ["AB", "AB-"]),
    ("A*", ["a*"], ["A* search"], ["A", "*A*"]),
    ("A", ["a", "A.", "(a)"], ["It is A.", "A is right", "I pick A now"], ["A dog", "It is a B", "A-"]),
    ("I", ["i"], ["Type I."], ["I think II", "I'd say II"]),
    ("D", ["d"], ["I'd say D"], ["I'd say B"]),
    ("A major", ["a major"], ["It is in A major"], ["B major", "major"]),
    ("A clef", ["a clef"], [], ["C clef"]),
    ("A. Paris", ["a) paris"], [], ["B. Paris"]),
    ("The Who", ["the who."], ["It was The Who"], ["Who", "Who knows?"]),
    ("WHO", ["the WHO", "who"], ["Ask the WHO now"], ["Who knows?"]),
    ("US", ["the US"], ["In the US."], ["Tell us"]),
    ("5", ["5.", "(5)", "- 5"], ["It is 5, yes", "$5", "1-5"], ["-5", "–5", "5%", "5.5", ".5", "1/5", "5²"]),
    ("-5", ["−5"], ["It is -5."], ["5", "-55"]),
    ("$5", ["$5."], ["Pay $5"], ["5", "€5", "-$5"]),
    ("5%", ["5 %", "5 percent"], ["Up 5%."], ["5", "15%", "-5%"]),
    ("3.5", ["3.5.", "3,5"], [], ["35", "3 5", "(3,5)", "1,3,5", "3.55", "3:5"]),
    ("0.125", ["0,125"], [], ["125"]),
    ("0.5", [".5"], [], ["5"]),
    ("1,000", ["1000"], [], ["1.000", "1"]),
    ("10²", ["10²", "10^2", "10^{2}"], [], ["102", "10^-2"]),
    ("3", ["3"], ["x=3"], ["10^3", "x = - 3"]),
    ("x = 5", ["x=5"], ["So x = 5."], ["x != 5", "x ≠ 5", "x <= 5", "x > 5", "x = -5"]),
    ("x ≤ 5", ["x<=5"], [], ["x < 5"]),
    ("2*3", ["2 * 3"], [], ["2 3", "2-3", "2+3"]),
    ("toxic", ["Toxic!"], ["It is toxic"], ["non-toxic", "Non toxic", "toxic-free"]),
    ("non-toxic", ["nontoxic", "non toxic"], ["It is non-toxic."], ["toxic"]),
    ("U.S.A.", ["USA", "U.S.A", "the U. S. A."], ["In the USA."], ["US"]),
    ("U.S.", ["US"], ["In the US now", "In the U.S. now"], ["Tell us"]),
    ("PhD", ["Ph.D."], ["Her Ph.D. thesis"], []),
    ("J.K. Rowling", ["J. K. Rowling", "JK Rowling"], [], []),
    ("5 mg", ["5mg"], ["Take 5mg daily"], ["15mg", "0.5mg", "5 mcg"]),
    ("2.5mg", ["2.5 mg"], ["Take 2.5 mg daily"], ["25 mg"]),
    ("12", ["12"], [], ["12th"]),
    ("서울", ["서울."], ["서울입니다", "수도는 서울이에요", "서울에서는"], ["서울대학교"]),
    ("1½", ["1 1/2"], [], ["11/2"]),
    (".NET", [".net"], ["Use .NET"], ["net"]),
    ("R&B", ["r and b"], [], ["R"]),
    ("東京", ["東京。"], ["首都は東京です"], ["京都です"]),
]


@pytest.mark.parametrize(("reference", "same", "holding", "other"), ANSWERS)
def test_what_decides_an_answer_is_kept_and_the_rest_is_not(reference, same, holding, other):
    outputs = [*same, *holding, *other]
    assert [output for output in outputs if is_same_answer(output, reference)] == same
    assert [output for output in outputs if holds_answer(output, reference)] == [*same, *holding]
