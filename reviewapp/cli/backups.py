"""Backing the whole site up, and restoring it."""

from pathlib import Path
from typing import Annotated

import typer

from reviewapp.backups.manifest import key_mark
from reviewapp.backups.restore import restore_backup
from reviewapp.backups.take import take_backup
from reviewapp.cli.output import say, show

File = Annotated[Path, typer.Argument(metavar="FILE")]


def backup(file: File) -> None:
    """Write every study, account and upload to one file. The site may keep running."""
    show(f"Backed up to {file} ({take_backup(file).summary()}).")


def restore(file: File) -> None:
    """Fill an empty site from a backup. It may come from either database."""
    manifest, took_key = restore_backup(file)
    show(f"Restored the site as of {manifest.taken_at:%Y-%m-%d %H:%M} UTC ({manifest.summary()}).")
    if took_key:
        say("The secret key was restored too. If the site is running, restart it.")
    elif manifest.key_mark != key_mark():
        say("This site has another secret key. Until BLINDREVIEW_SECRET_KEY is the old one, everyone is signed out.")
