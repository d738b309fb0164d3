from tests.editing.conftest import stored_files

__all__ = ["stored_files"]
