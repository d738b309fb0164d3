"""People who can sign in. What they may do is decided by each study's `Reviewer` row, never here."""

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models.functions import Lower


class User(AbstractBaseUser):
    username = models.CharField("name", max_length=150, unique=True)
    email = models.EmailField(blank=True)
    is_active = models.BooleanField(default=True)
    # May create studies, and joins those that the command line imports. It opens no other study.
    runs_site = models.BooleanField(default=False)

    objects = BaseUserManager()
    USERNAME_FIELD = "username"

    class Meta:
        constraints = [models.UniqueConstraint(Lower("username"), name="user_name_in_any_case")]
