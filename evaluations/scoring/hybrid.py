"""A hybrid's verdict, from those that its parts have stored."""

from collections.abc import Mapping

from evaluations.schemes.questions import ABSTAIN, Scheme
from evaluations.schemes.scorers import Hybrid, label_for
from evaluations.scoring.verdicts import Verdict, outcome

POLICIES = {"all": "All must pass", "decider": "One part decides", "person": "Send conflicts to a person"}
_SAID = {"pass": "passes it", "fail": "fails it", "error": "gave no verdict", "undecided": "gave no verdict"}
_MISSING = Verdict(error="It has not scored this output.")


def combine(method: Hybrid, scheme: Scheme, stored: Mapping[str, Verdict]) -> Verdict:
    """Combine the parts' verdicts.

    A part without a verdict makes the hybrid fail to give one, unless another part is the decider.
    """
    parts = {name: stored.get(name, _MISSING) for name in method.parts}
    outcomes = {name: outcome(scheme, part.label, part.error) for name, part in parts.items()}
    conflict = {"pass", "fail"} <= set(outcomes.values())
    metadata = {
        "policy": method.policy,
        "conflict": conflict,
        "components": [
            {"scorer": name, "outcome": outcomes[name], "explanation": part.error or part.rationale}
            for name, part in parts.items()
        ],
    }
    summary = "; ".join(f"{name} {_SAID[said]}" for name, said in outcomes.items()) + "."
    counted = [outcomes[method.decider]] if method.decider else list(outcomes.values())
    if conflict and method.policy == "person":
        return Verdict(ABSTAIN, rationale=f"{summary} Sent to a person.", metadata=metadata)
    if not set(counted) <= {"pass", "fail"}:
        return Verdict(error=summary, metadata=metadata)
    rule = f" {method.decider} decides." if method.decider else " All must pass."
    return Verdict(label_for(scheme, "fail" not in counted), rationale=summary + rule * conflict, metadata=metadata)
