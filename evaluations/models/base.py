"""What the tables share."""

from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from django.db import models
from django.db.models.sql import Query

M = TypeVar("M", bound=models.Model)
_ST = TypeVar("_ST")
_GT = TypeVar("_GT")


class Link(models.ForeignKey[_ST, _GT]):
    """A foreign key that never cascades: the database refuses to orphan a row, and deletes stay single statements."""

    def __init__(self, to: Any, related_name: str = "+", *, null: bool = False, **options: Any) -> None:
        super().__init__(to, models.DO_NOTHING, related_name=related_name, null=null, **options)

    def deconstruct(self) -> Any:
        name, _, args, options = super().deconstruct()
        return name, "django.db.models.ForeignKey", args, options

    def clone(self) -> Any:
        return models.ForeignKey(**self.deconstruct()[3])


class StudyRow(models.Model):
    """A row that belongs to one study and is deleted with it."""

    study = Link("evaluations.Study")

    class Meta:
        abstract = True


class AppendOnly(StudyRow):
    """A row that database triggers keep from being changed or deleted; see `evaluations.triggers`."""

    append_only = True

    class Meta:
        abstract = True


class Visible(models.Manager[M]):
    """Leaves out the rows of an import that is not complete."""

    def get_queryset(self) -> models.QuerySet[M]:
        return models.QuerySet(self.model, _visible_query(self.model).chain())


class Ordinary(Visible[M]):
    """Leaves out practice and check cases, with their outputs and items. This is what keeps them out of all results.

    Planning, marking and export, which must see them, use `with_exercises`.
    """

    def get_queryset(self) -> models.QuerySet[M]:
        return models.QuerySet(self.model, _ordinary_query(self.model).chain())


class Counted(Visible[M]):
    """Leaves out what discarded reviewers said. This is what keeps it out of all results.

    Export, and whatever asks if an answer exists rather than if it counts, use `with_discarded`.
    """

    def get_queryset(self) -> models.QuerySet[M]:
        return models.QuerySet(self.model, _counted_query(self.model).chain())

    def as_if(self, discarded: Mapping[int, bool]) -> models.QuerySet[M]:
        """The rows that would count if these reviewers, by id, were discarded or not."""
        if not discarded:
            return self.all()
        back, out = ([pk for pk in discarded if discarded[pk] == wanted] for wanted in (False, True))
        counted = models.Q(reviewer__discarded_at=None) | models.Q(reviewer__in=back)
        return super().get_queryset().filter(counted).exclude(reviewer__in=out)


class NotUndone(models.Manager[M]):
    """Leaves out only the rows of an import that was undone, which are kept for the sake of its answers."""

    def get_queryset(self) -> models.QuerySet[M]:
        return models.QuerySet(self.model, _not_undone_query(self.model).chain())


# Nearly every query starts from one of these, and copying a filter is much quicker than building it.
# They are not querysets, whose copies would share the related rows that they know.
@cache
def _visible_query(model: Any) -> Query:
    return models.QuerySet(model).filter(models.Q(batch=None) | models.Q(batch__visible=True)).query


@cache
def _ordinary_query(model: Any) -> Query:
    column = "exercise" if model._meta.model_name == "case" else "case__exercise"
    return models.QuerySet(model, _visible_query(model).chain()).filter(**{column: ""}).query


@cache
def _counted_query(model: Any) -> Query:
    # A subquery, since a join would let the database start from the reviewers.
    reviewers: models.QuerySet[Any] = models.QuerySet(model._meta.get_field("reviewer").related_model)
    discarded = reviewers.filter(discarded_at__isnull=False)
    return models.QuerySet(model, _visible_query(model).chain()).exclude(reviewer__in=discarded).query


@cache
def _not_undone_query(model: Any) -> Query:
    # A subquery, since an update cannot have a join.
    undone: models.QuerySet[Any] = models.QuerySet(model._meta.get_field("batch").related_model).exclude(undone_at=None)
    return models.QuerySet(model).exclude(batch__in=undone).query


class Importable(StudyRow):
    """A row that an import may bring. `objects` hides it until that import is complete; `everything` does not."""

    batch = Link("evaluations.Batch", null=True)

    objects: ClassVar[Visible[Self]] = Visible()
    everything: ClassVar[models.Manager[Self]] = models.Manager()

    class Meta:
        abstract = True
