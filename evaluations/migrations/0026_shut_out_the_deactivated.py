"""Close the ways into accounts that every study has deactivated, as `access.ways_in.shut_out` does from now on."""

from typing import Any

from django.contrib.auth.hashers import make_password
from django.db import migrations
from django.db.models import Q


def shut_out(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("evaluations", name).objects

    members = rows("Reviewer").exclude(user=None)
    gone = rows("User").filter(pk__in=members.values("user"), runs_site=False, is_worker=False)
    for user in list(gone.exclude(pk__in=members.filter(active=True).values("user"))):
        # Sessions are tied to the password's hash.
        user.password, user.email, user.email_set_by = make_password(None), "", None
        user.save()
        user.link_holders.clear()
        rows("ApiToken").filter(user=user).delete()
        rows("SignInLink").filter(Q(user=user) | Q(issued_by=user)).delete()
        rows("Offer").filter(by__user=user).delete()
        apps.get_model("socialaccount", "SocialAccount").objects.filter(user=user).delete()


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0025_notifications")]
    operations = [migrations.RunPython(shut_out)]
