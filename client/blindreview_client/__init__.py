"""Use a Blindreview site from a notebook or a release pipeline."""

from blindreview_client.client import Client
from blindreview_client.errors import BlindreviewError, ImportFailed, Refused, TimedOut, Unreachable
from blindreview_client.study import Check, Study

__version__ = "0.2.0"
__all__ = ["BlindreviewError", "Check", "Client", "ImportFailed", "Refused", "Study", "TimedOut", "Unreachable"]
