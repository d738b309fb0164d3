"""What an approved mapping between two label schemes did, as reports, data sheets and exports state it."""

from pydantic import ConfigDict, NonNegativeInt

from evaluations.schemes.validation import Strict, Text


class MappingOutcome(Strict):
    model_config = ConfigDict(extra="ignore")

    # The keys of the two questions.
    source: Text
    target: Text
    pairs: list[tuple[Text, Text]]
    rationale: Text
    approved_by: Text
    examples: NonNegativeInt
    mapped: NonNegativeInt
    # Items of the target that had an imported label already, which stands.
    kept: NonNegativeInt
    # Each source label that has no counterpart, with its number of items.
    incompatible: list[tuple[Text, NonNegativeInt]]
