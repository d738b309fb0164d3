"""Tie each single sign-on link to its issuer, as `access.sso.identity` does for new ones."""

import hashlib
from typing import Any

from django.conf import settings
from django.db import migrations


def bind_issuers(apps: Any, schema_editor: Any) -> None:
    """Take the issuer from the link's last ID token, since the site may have another provider by now."""
    configured = settings.OIDC_URL.partition("/.well-known/")[0]
    for link in apps.get_model("socialaccount", "SocialAccount").objects.all():
        issuer = (link.extra_data.get("id_token") or {}).get("iss") or configured
        link.uid = hashlib.sha256(f"{issuer.rstrip('/')}\n{link.uid}".encode(errors="replace")).hexdigest()
        link.save(update_fields=["uid"])


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0006_work_left"), ("socialaccount", "0006_alter_socialaccount_extra_data")]
    operations = [migrations.RunPython(bind_issuers)]
