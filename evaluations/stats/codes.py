"""How labels are coded: a question's labels are 0, 1, 2… and whatever is not a label is negative."""

NONE = -1  # a pending reference, or no prediction, suggestion or answer at all
ABSTAIN = -2
OFF_VOCABULARY = -3
ERROR = -4  # the model failed to run
UNREADABLE = -5  # the text could not be used
