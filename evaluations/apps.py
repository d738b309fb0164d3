from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.models.signals import post_migrate, pre_migrate

from evaluations import triggers


class EvaluationsConfig(AppConfig):
    name = "evaluations"

    def ready(self) -> None:
        # SQLite cannot rebuild a table that a trigger mentions, and silently drops a rebuilt table's own.
        pre_migrate.connect(triggers.drop_before_migrations, sender=self)
        post_migrate.connect(triggers.install, sender=self)
        post_migrate.connect(_create_cache_table, sender=self)
        # These import models, which cannot be done before now.
        from evaluations.blinding.viewers import follow_role
        from evaluations.studies.members import role_given

        role_given.connect(follow_role)


def _create_cache_table(**_: Any) -> None:
    call_command("createcachetable", verbosity=0)
