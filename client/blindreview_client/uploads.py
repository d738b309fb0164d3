"""An upload's steps: send the files, check how they would be read, and import them."""

import os
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from blindreview_client.connection import Connection
from blindreview_client.errors import BlindreviewError, ImportFailed, Refused
from blindreview_client.waiting import Wait

AnyPath = str | os.PathLike[str]


def import_files(
    connection: Connection,
    address: str,
    paths: Sequence[AnyPath],
    fields: Mapping[str, str],
    choices: Mapping[str, Any],
    columns: Mapping[str, str],
    wait: Wait,
) -> list[str]:
    """Import files through the uploads at `address`, and give the summary's lines."""
    with ExitStack() as stack:
        files = [("files", stack.enter_context(_open(Path(path)))) for path in paths]
        upload = f"{address}/{connection.request('POST', address, files=files, data=fields)['id']}"
    try:
        tables = _choose_roles(_follow(connection, upload, wait)["preview"]["tables"], columns)
        connection.request("POST", f"{upload}/import", json={**choices, **({"tables": tables} if columns else {})})
        return list(_follow(connection, upload, wait)["summary"])
    except (ImportFailed, Refused) as error:
        # Or it would wait on the Set-up page, as something to finish.
        with suppress(BlindreviewError):
            connection.request("DELETE", upload)
        if isinstance(error, Refused) and error.status == 400:
            raise ImportFailed(str(error).splitlines()) from None
        raise


@contextmanager
def _open(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """A file's name and bytes. A folder goes as a zip."""
    if path.is_dir():
        with tempfile.TemporaryFile() as packed:
            with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
                for inner in sorted(path.rglob("*")):
                    name = inner.relative_to(path)
                    if inner.is_file() and not any(part.startswith(".") for part in name.parts):
                        archive.write(inner, name)
            yield f"{path.resolve().name}.zip", packed
    elif path.is_file():
        with path.open("rb") as file:
            yield path.name, file
    else:
        raise ImportFailed([f"There is no folder or file {path}."])


def _follow(connection: Connection, upload: str, wait: Wait) -> dict[str, Any]:
    for _ in wait:
        view: dict[str, Any] = connection.request("GET", upload)
        if view["state"] in ("ready", "done"):
            break
        if view["state"] != "working":
            raise ImportFailed(view["problems"] or ["The upload was cancelled."])
        wait.say(f"{view['message'] or 'Waiting to start'}: {view['rows_read']:,} rows read.")
    return view


def _choose_roles(tables: Sequence[Mapping[str, Any]], roles: Mapping[str, str]) -> list[dict[str, Any]]:
    """The proposed arrangements, with these roles. A column that reviewers would see on a weak guess must have one."""
    arrangements, problems, unused = [], [], set(roles)
    for table in tables:
        chosen = dict(table["arrangement"]["columns"])
        for column in table["columns"]:
            names = (column["name"].casefold(), column["header"].strip().casefold())
            named = next((name for name in roles if name.strip().casefold() in names), None)
            if named is not None:
                unused.discard(named)
                chosen[column["name"]] = roles[named]
            elif column["is_unsure"]:
                problems.append(
                    f'{table["file"]}: should reviewers see "{column["header"]}"? If so, give that column the role '
                    f'"{column["role"]}". An empty role keeps it hidden.'
                )
        arrangements.append({**table["arrangement"], "columns": {name: role for name, role in chosen.items() if role}})
    if problems := [*problems, *(f'No file has a column "{name}".' for name in sorted(unused))]:
        raise ImportFailed(problems)
    return arrangements
