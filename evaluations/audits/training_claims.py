"""Keeps what the study says of its models' training true when families or splits change."""

from evaluations.models import Study


def trained_on_splits(study: Study) -> list[str]:
    """The models that are said to have seen certain splits."""
    return [name for name, facts in study.protocol.models.items() if facts.trained_on]


def forget_training(study: Study, splits_changed: bool) -> None:
    """Make unknown what can no longer be vouched for of models' training. Call it within `study_transaction`.

    After a merge, a baseline may have been trained on a family that it was tested on. After new splits, "trained on
    train" names other cases than it did.
    """
    for name in trained_on_splits(study) if splits_changed else study.protocol.baselines:
        study.settings["models"][name].pop("trained_on", None)
    study.save(update_fields=["settings"])
