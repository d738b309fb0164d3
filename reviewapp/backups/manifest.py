"""What a backup says about itself. Beside it are `tables/NAME.jsonl`, `uploads/NAME` and perhaps `secret-key`."""

from datetime import datetime

from django.utils.crypto import salted_hmac
from pydantic import BaseModel

MANIFEST = "blindreview-backup.json"
SECRET_KEY = "secret-key"


class Table(BaseModel):
    columns: list[str]
    rows: int
    # The highest id ever given out, which may be that of a row since deleted.
    last_id: int | None


class Manifest(BaseModel):
    format: int
    version: str
    taken_at: datetime
    # Each applied migration as (app, name). They define the tables, for this version and every later one.
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    uploads: list[str]
    key_mark: str

    def summary(self) -> str:
        studies, rows = self.tables["evaluations_study"].rows, sum(table.rows for table in self.tables.values())
        return f"studies: {studies:,}, rows: {rows:,}, uploads: {len(self.uploads):,}"


def key_mark() -> str:
    """Tells whether two sites have one secret key, without giving it away."""
    return salted_hmac("backup", "", algorithm="sha256").hexdigest()
