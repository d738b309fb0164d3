"""What is remembered of a POST, so that sending it again does no work."""

from django.db import models


class Receipt(models.Model):
    """The last send of one form, or of one `Idempotency-Key`; see `evaluations.sending`."""

    # A digest. The key itself is stored nowhere, and `reply` cannot be read without it.
    key = models.CharField(max_length=64, primary_key=True)
    # Null for someone who is not signed in.
    user = models.ForeignKey("User", models.CASCADE, null=True, related_name="+")
    # The study that the reply speaks of.
    study = models.ForeignKey("Study", models.CASCADE, null=True, related_name="+")
    # Set while a send is at work, and left behind by one that was cut off.
    started_at = models.DateTimeField(null=True)
    reply = models.BinaryField(null=True)
    expires_at = models.DateTimeField(db_index=True)
