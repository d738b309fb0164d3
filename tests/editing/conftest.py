import pytest


@pytest.fixture(autouse=True)
def stored_files(settings, tmp_path):
    """Call it for the names of the files in the default storage."""
    settings.MEDIA_ROOT = root = tmp_path / "storage"
    return lambda: [path.name for path in root.rglob("*") if path.is_file()]
