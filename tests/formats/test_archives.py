import stat
import zipfile

import pytest

from evaluations.errors import Invalid
from evaluations.formats import limits
from evaluations.formats.archives import list_files, resolve, unpack


def zipped(folder, *entries):
    with zipfile.ZipFile(folder / "study.zip", "w") as archive:
        for entry in entries:
            archive.writestr(entry, "content")
    return folder / "study.zip"


def test_a_wrapping_folder_and_clutter_are_looked_through(tmp_path):
    path = zipped(tmp_path, "s/study.toml", "s\\docs\\é.txt", "__MACOSX/s/._study.toml", ".DS_Store")
    root = unpack(path, tmp_path / "out")
    assert [file.relative_to(root).as_posix() for file in list_files(root)] == ["docs/é.txt", "study.toml"]


@pytest.mark.parametrize("entry", ["../a", "a/../../b", "..\\a", "C:/a"])
def test_no_entry_leaves_its_folder(tmp_path, entry):
    with pytest.raises(Invalid, match="leads out"):
        unpack(zipped(tmp_path, "fine", entry), tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["study.zip"]


def test_absolute_linked_and_clashing_entries_are_refused(tmp_path):
    link = zipfile.ZipInfo("link")
    link.external_attr = stat.S_IFLNK << 16
    for entries, message in [([str(tmp_path / "a")], "leads out"), ([link], "is a link"), (["a", "a/b"], "unpacked")]:
        with pytest.raises(Invalid, match=message):
            unpack(zipped(tmp_path, *entries), tmp_path / "out")


def test_the_unpacked_size_is_limited(tmp_path):
    with zipfile.ZipFile(tmp_path / "study.zip", "w") as archive:
        archive.writestr("a", "content")
        archive.getinfo("a").file_size = limits.UNPACKED_BYTES + 1
    with pytest.raises(Invalid, match="unpacks to more"):
        unpack(tmp_path / "study.zip", tmp_path / "out")


def test_a_file_cell_stays_in_its_folder(tmp_path):
    (tmp_path / "study/docs").mkdir(parents=True)
    (tmp_path / "study/docs/e\u0301.txt").touch()
    (tmp_path / "secret").touch()
    (tmp_path / "study/link").symlink_to(tmp_path / "secret")
    assert resolve(tmp_path / "study", " .\\docs\\é.txt").is_file()
    for given in ["../secret", str(tmp_path / "secret"), "link"]:
        with pytest.raises(Invalid, match="outside"):
            resolve(tmp_path / "study", given)
    for given in ["docs", "nope", "a\0", "x" * 5000]:
        with pytest.raises(Invalid, match="no file"):
            resolve(tmp_path / "study", given)
