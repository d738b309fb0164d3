"""The `blindreview` command.

A command is a Typer function, listed in `COMMANDS`. Its module is imported after Django is set up, and only when it
is asked for, so it may import what it likes at its top. By the time that it runs, the database is up to date.
"""

import atexit
import gc
import os
import sys
from typing import Annotated, NoReturn

import django
import typer
from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.db import OperationalError, connections
from django.utils.module_loading import import_string

from evaluations import __version__
from evaluations.errors import Refusal
from reviewapp.cli.output import say
from reviewapp.database import prepare_database

# In the order of `--help`: the main job, the further ones, and running a site.
COMMANDS = {
    "serve": "reviewapp.cli.server.serve",
    "import": "reviewapp.cli.imports.import_",
    "imports": "reviewapp.cli.import_list.imports",
    "invite": "reviewapp.cli.people.invite",
    "token": "reviewapp.cli.people.token",
    "report": "reviewapp.cli.reports.report",
    "freeze": "reviewapp.cli.references.freeze",
    "verify": "reviewapp.cli.references.verify",
    "export": "reviewapp.cli.exports.export",
    "audit": "reviewapp.cli.audit.audit",
    "score": "reviewapp.cli.scorers.score",
    "sample": "reviewapp.cli.scorers.sample",
    "check": "reviewapp.cli.decisions.check",
    "backup": "reviewapp.cli.backups.backup",
    "restore": "reviewapp.cli.backups.restore",
    "setup": "reviewapp.cli.setup.setup",
    "worker": "reviewapp.cli.worker.worker",
    "manage": "reviewapp.cli.manage.manage",
}
# Every word after `manage` is Django's, `--help` included.
PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True, "help_option_names": []}


def main() -> None:
    if sys.argv[1:2] == ["--version"]:
        print(f"blindreview {__version__}")
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "reviewapp.settings"
    atexit.register(_end_quickly)
    # Users' text may have letters that the locale lacks, and a result is printed after its work is stored.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        django.setup()
        application(sys.argv[1:])(prog_name="blindreview")
    except (Refusal, ImproperlyConfigured) as refusal:
        _fail(str(refusal))
    except OperationalError as error:
        _fail(f"The database cannot be used: {error}")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except SystemExit as ending:
        # Typer ends a usage error with 2, and ours is 1 for every kind of bad input.
        sys.exit(1 if ending.code == 2 else ending.code)


def application(words: list[str]) -> typer.Typer:
    """Build the Typer app: with only the command that the words ask for, or with all if they ask for none."""
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)

    @app.callback()
    def start(version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False) -> None:
        """Blind human review, and reports that say what a score does and does not show."""
        # Whoever is sent a reference set can verify it without having a site.
        if "--help" not in words and words[:1] != ["verify"]:
            prepare_database()

    for name in COMMANDS.keys() & words[:1] or COMMANDS:
        app.command(name, context_settings=PASS_THROUGH if name == "manage" else None)(import_string(COMMANDS[name]))
    return app


def _end_quickly() -> None:
    """Spare Python a third of a second's search for cycles in what it is about to give back anyway."""
    gc.freeze()
    if apps.ready:
        connections.close_all()


def _fail(message: str) -> NoReturn:
    say(message)
    sys.exit(1)
