import json

from tests.cast import label, prediction, write_study


def test_the_report_is_printed_in_each_format_and_logged(idle_site, tmp_path):
    labels = [label("c0", who, "not_located") for who in "xy"]
    idle_site.run("import", write_study(tmp_path, labels=labels, predictions=[prediction("c0", "documented")]))
    assert "not_located: FAILED, found 0 of 1" in idle_site.run("report", "study").stdout
    assert idle_site.run("report", "study", "--format", "html").stdout.startswith("<!doctype html>")
    refused = idle_site.run("report", "study", "--reference", "v3", check=False)
    assert (refused.returncode, "review, imported" in refused.stderr) == (1, True)
    report = json.loads(idle_site.run("report", "study", "--format", "json").stdout)
    assert (report["number"], report["unblindings"]) == (3, 3)
