"""People who can sign in. What they may do is decided by each study's `Reviewer` row, never here."""

from uuid import uuid4

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class User(AbstractBaseUser):
    username = models.CharField("name", max_length=150, unique=True)
    email = models.EmailField(blank=True)
    # The admin who typed the address; null once its owner has confirmed it. See `access.mail`.
    email_set_by = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    # The admins who were given a sign-in link to this account; see `studies.offers`.
    link_holders = models.ManyToManyField("self", symmetrical=False, related_name="+")
    is_active = models.BooleanField(default=True)
    # Joins the studies that the command line imports. It opens no other study.
    runs_site = models.BooleanField(default=False)
    # Made by a join link. It is one annotator's seat and can become nothing more; see `access.accounts.refuse_worker`.
    is_worker = models.BooleanField(default=False, db_default=False)

    objects = BaseUserManager()
    USERNAME_FIELD = "username"

    class Meta:
        constraints = [
            models.UniqueConstraint(Lower("username"), name="user_name_in_any_case"),
            models.UniqueConstraint(fields=["email"], condition=~models.Q(email=""), name="one_account_an_address"),
        ]

    @property
    def may_create_studies(self) -> bool:
        """Whoever runs the site or already leads a study."""
        return self.runs_site or any(member.is_lead for member in self.memberships.filter(active=True))


class SignInLink(models.Model):
    """A link that signs someone in once. Only its digest is stored, and using it deletes the row."""

    digest = models.CharField(max_length=64, unique=True)
    # Null for the link that creates the site's first admin.
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    # Null for the operator at the command line.
    issued_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()


class ApiToken(models.Model):
    """Lets a script act as its owner. Only its digest is stored, and revoking it deletes the row."""

    uid = models.UUIDField(default=uuid4, unique=True)
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    label = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_on = models.DateField(null=True)
