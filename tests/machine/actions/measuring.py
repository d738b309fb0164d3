"""Splits, seals, samples and trials."""

from evaluations.models import Prediction, Sample, Trial
from tests.machine.actions.records import freeze
from tests.machine.contents import MODEL
from tests.machine.registry import RefusedError, action


def running_trial(world):
    return next((trial for trial in Trial.objects.filter(study=world.study_id) if trial.running), None)


def can_sample(world):
    verdicts = Prediction.objects.filter(study=world.study_id, item__question__key="ok", item__retired=False)
    return world.takes_changes() and not running_trial(world) and verdicts.exists()


@action(lambda world: not world.study.protocol.sealed)
def split(world, random):
    world.unblind()
    world.call("ada", "PUT", "{study}/splits", {"train": 0, "dev": 70, "test": 30, "seed": random.randrange(100)})


@action(lambda world: not world.study.protocol.sealed and world.cases(split="test"), weight=2)
def seal(world, random):
    world.unblind()
    world.call("ada", "POST", "{study}/seal", {"split": "test"})


@action(lambda world: world.study.protocol.sealed)
def lift_seal(world, random):
    world.unblind()
    world.call("ada", "POST", "{study}/seal/lift", {"reason": "A release."})


@action(can_sample, weight=2)
def sample(world, random):
    draw = {"budget": random.randint(5, 9), "question": "ok", "scorer": MODEL, "seed": random.randrange(100)}
    world.call("ada", "POST", "{study}/sample", draw)


@action(lambda world: world.takes_changes() and Sample.objects.filter(study=world.study_id).exists(), weight=2)
def drop_sample(world, random):
    world.call("ada", "DELETE", "{study}/sample")


@action(lambda world: world.is_open() and not running_trial(world), weight=2)
def start_trial(world, random):
    freeze(world, random)
    names = [member.name for member in world.members(role="annotator")]
    plan = {"reviewers": names, "seed": random.randrange(100), "timing": random.choice(("start", "after"))}
    world.call("lee", "POST", "{study}/trials", plan | {"primary": "false_evidence", "simulated": True})


@action(running_trial)
def reassign_trial(world, random):
    trial = running_trial(world)
    names = sorted(trial.seats.filter(replaced="", state__in=("waiting", "opened")).values_list("reviewer__name"))
    if not names:
        raise RefusedError("Every seat is answered.")
    world.call("lee", "POST", f"{{study}}/trials/{trial.number}/reassign", {"dropout": random.choice(names)[0]})


@action(running_trial, weight=2)
def end_trial(world, random):
    world.call("lee", "POST", f"{{study}}/trials/{running_trial(world).number}/end")
