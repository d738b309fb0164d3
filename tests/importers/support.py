from collections import Counter

import pytest
from django.apps import apps

from evaluations.errors import Invalid
from evaluations.models import Item


def problems(action, *args, **options):
    with pytest.raises(Invalid) as refusal:
        action(*args, **options)
    return refusal.value.problems


def places(found):
    return [(problem.file, problem.row, problem.field) for problem in found]


def row_counts():
    models = apps.get_app_config("evaluations").get_models()
    return {model.__name__: count for model in models if (count := model._base_manager.count())}


def statuses(study):
    return Counter(Item.objects.filter(study=study, retired=False).values_list("status", flat=True))
