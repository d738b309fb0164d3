"""Accounts and their names."""

import unicodedata

from django.contrib.auth.hashers import make_password

from evaluations.errors import Forbidden, Invalid, NotFound
from evaluations.models import Reviewer, Role, User

LONGEST_NAME = 150
# Persian and Indic names need these two. Other invisible characters only let one name pass for another.
JOINERS = str.maketrans("", "", "\u200c\u200d")


def clean_name(typed: str) -> str:
    name = " ".join(unicodedata.normalize("NFKC", typed).split())
    visible = name.translate(JOINERS)
    if not visible.strip() or len(name) > LONGEST_NAME:
        raise Invalid(f"A name must have 1 to {LONGEST_NAME} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cf", "Cs") for character in visible):
        raise Invalid("A name cannot hold control characters or invisible ones.")
    return name


def find_user(name: str) -> User | None:
    """Find an account, whatever the letter case and spacing. Compared here, since SQLite folds ASCII alone."""
    wanted = folded_name(name)
    for pk, username in User.objects.order_by("pk").values_list("pk", "username"):
        if folded_name(username) == wanted:
            return User.objects.get(pk=pk)
    return None


def require_user(name: str) -> User:
    if user := find_user(name):
        return user
    raise NotFound(f'Nobody has an account named "{name}". `blindreview invite NAME --study SLUG` makes one.')


def find_or_make_account(name: str) -> tuple[User, bool]:
    """Give the account of that name, and whether it was made now. A new one has no password."""
    name = clean_name(name)
    if user := find_user(name):
        return user, False
    return User.objects.get_or_create(username=name, defaults={"password": make_password(None)})


def refuse_worker(user: User, what: str) -> None:
    """Refuse to give an account that a join link made anything but its one seat."""
    if user.is_worker:
        raise Forbidden(f"{user.username} came by a join link, and can have no {what}.")


def may_sign_in_as(admin: User, user: User) -> bool:
    """Whether `admin` may hold a link to an account: only if it opens nothing that they do not already administer."""
    if admin.pk == user.pk:
        return True
    administered = Reviewer.objects.filter(user=admin, role=Role.ADMIN, active=True).values("study")
    return not user.runs_site and not Reviewer.objects.filter(user=user).exclude(study__in=administered).exists()


def folded_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).translate(JOINERS).casefold().split())
