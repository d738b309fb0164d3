"""What each release stored still opens whole."""

import re
from zipfile import ZipFile

import pytest

from tests.release.record import FIXTURES, call, read, record

pytestmark = pytest.mark.processes

# Figures that were corrected on purpose, as patterns of a study's slug and a path. The changelog lists them.
CORRECTED_SINCE_0_1 = [
    # The bounds allow for a ruling that brings in an untested class.
    r"(documents|copy)/(overall|questions/audited)/models/0/macro_f1_bounds/0",
    # A rate that is zero only because the same answers made the reference is not tested.
    r"(documents|copy)/workflow/false_evidence/(value|low|high)",
    r"grant-reports/workflow/(missed_evidence|missed_evidence_blind|false_evidence)/(value|low|high)",
    # A pool's baseline gives each question its own commonest label.
    r"grant-reports/overall/models/0/majority_baseline",
    # Figures of preferences do not depend on which tool comes first.
    r"ferry-replies/questions/send/(support/(win|loss)|agreement/(alpha|cohen|fleiss|ac1)/value)",
    # Bounds allow for open items, and a chart counts the ratings given.
    r"ferry-replies/questions/\w+/tools/\w+/(score_bounds(_interval)?/\d|distribution/\d/count)",
    # Each case weighs the same in a preference, and outputs that were passed over tie.
    r"ferry-replies/questions/send/(tools/\w+/(score/\w+|failed_runs)|tool_comparison/pairs/[12]/difference/\w+)",
    # Twelve families cannot show that at most a tenth of runs fail.
    r"ferry-replies/decision/tools/\w+/tests/2/result",
]
CORRECTED = {"0.1.0": "|".join(CORRECTED_SINCE_0_1)}


@pytest.fixture(params=sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def release(request):
    return request.param


def assert_same_figures(now, then, release):
    corrected = CORRECTED.get(release.name, "")
    for slug, figures in now.items():
        kept = {path: old for path, old in then[slug].items() if not re.fullmatch(corrected, slug + path)}
        changed = {path: figures.get(path) for path, old in kept.items() if figures.get(path) != pytest.approx(old)}
        assert not changed, f"{slug}: {changed}"


def assert_whole(site, release):
    recorded = read(release / "recorded.json.gz")
    now, locks = call(site, "inside.carry_on", recorded["tokens"], read(release / "openapi.json.gz"))
    then = recorded["observed"]
    for name in ("tables", "uploads", "reference_sets", "jobs"):
        assert {key: now[name].get(key) for key in then[name]} == then[name], name
    assert set(then["guarded"]) <= set(now["guarded"]) > {"evaluations_answer", "evaluations_referenceset"}
    for slug, tables in then["rows"].items():
        for name, rows in tables.items():
            lost = [row for row in rows if not any(row.items() <= each.items() for each in now["rows"][slug][name])]
            assert lost == [], (slug, name)
    assert_same_figures(now["figures"], then["figures"], release)
    assert [path for path, status in then["replies"].items() if status < 300 <= now["replies"][path]] == []
    assert set(locks) == {200}


@pytest.mark.slow
def test_the_data_folder_opens_and_reviewing_goes_on(release, empty_site):
    with ZipFile(release / "data.zip") as archive:
        archive.extractall(empty_site.data)
    assert_whole(empty_site, release)
    pages = call(empty_site, "inside.pages")
    assert list(pages.values()).count(200) > 100
    assert [address for address, status in pages.items() if status >= 500] == []


@pytest.mark.slow
def test_the_work_that_is_shown_is_the_work_that_is_dealt(release, idle_site):
    with ZipFile(release / "data.zip") as archive:
        archive.extractall(idle_site.data)
    found = call(idle_site, "work_left.shown_and_dealt")
    assert {who: shown for who, (shown, _) in found.items()} == {who: dealt for who, (_, dealt) in found.items()}
    assert sum(dealt > 0 for _, dealt in found.values()) > 5


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.slow
def test_the_backup_restores(release, database, new_site):
    site = new_site("site", database)
    site.run("restore", release / "backup.zip")
    assert_whole(site, release)


@pytest.mark.slow
def test_the_exports_import_with_the_same_figures(release, idle_site):
    figures = call(idle_site, "inside.import_figures", list(map(str, release.glob("export-*.zip"))))
    assert len(figures) > 1
    assert_same_figures(figures, read(release / "recorded.json.gz")["observed"]["figures"], release)


def test_the_reference_set_verifies_with_its_hash(release, idle_site):
    with ZipFile(release / "reference.zip") as archive:
        archive.extractall(idle_site.folder / "set")
    sha256, _ = read(release / "recorded.json.gz")["observed"]["reference_sets"]["documents v1"]
    assert f"SHA-256: {sha256}" in idle_site.run("verify", "set").stdout


@pytest.mark.slow
def test_this_version_can_be_recorded_once(tmp_path):
    """It fails when a new table has no rows, which is easier to mend now than on the day of a release."""
    record(tmp_path / "next")
    files = {path: path.read_bytes() for path in (tmp_path / "next").iterdir()}
    with pytest.raises(SystemExit, match="recorded already"):
        record(tmp_path / "next")
    assert files == {path: path.read_bytes() for path in (tmp_path / "next").iterdir()} != {}
