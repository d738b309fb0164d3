"""Run inside a site: what each member is told is left, and what they are then dealt."""

from django.db import transaction

from evaluations.models import Reviewer
from tests.cast import Person
from tests.release.contents import answers


def shown_and_dealt():
    found = {}
    for member in Reviewer.objects.filter(active=True, user__isnull=False, study__state="open").exclude(role="viewer"):
        with transaction.atomic():
            person, dealt = Person(member.study, member.user.username, role=None), 0
            progress = person.api("GET", "{study}").json()["progress"]
            while sheet := person.next():
                assert person.send("lock", sheet, *answers(sheet)).status_code == 200
                dealt += not sheet["practice"]
            found[f"{member.name} in {member.study.slug}"] = [progress["total"] - progress["done"], dealt]
            transaction.set_rollback(True)
    return found
