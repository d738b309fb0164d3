from tests.cast import write_study


def test_a_set_is_frozen_to_a_folder_and_verified_until_it_is_changed(idle_site, tmp_path):
    folder = tmp_path / "v1"
    idle_site.run("import", write_study(tmp_path, cases=2))
    frozen = idle_site.run("freeze", "study", folder).stdout
    assert "Items: 2 (2 open, " in frozen
    assert frozen.splitlines()[-1] == idle_site.run("verify", folder).stdout.splitlines()[-1]
    (folder / "reference.csv").unlink()
    refused = idle_site.run("verify", folder, check=False)
    assert (refused.returncode, refused.stdout, refused.stderr) == (1, "", "reference.csv: missing\n")
