from tests.decisions.support import comparison, exit_code


def test_check_says_why_rules_that_test_nothing_pass_nothing(make_study, capsys):
    make_study(**comparison({"one": [4, 5], "two": [2, 1]}, decision={"primary": "quality", "gap": 1}))
    assert (exit_code("study", "one"), "No rule applies to it" in capsys.readouterr().out) == (4, True)
