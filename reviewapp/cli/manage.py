"""Django's own commands."""

import typer
from django.core.management import execute_from_command_line


def manage(context: typer.Context) -> None:
    """Run one of Django's own commands."""
    execute_from_command_line(["blindreview manage", *context.args])
