from typing import Any

from django.conf import settings
from django.db import migrations, models


def mark_unconfirmed_spending(apps: Any, schema_editor: Any) -> None:
    """A right to spend stands only if the audit log shows that an administrator gave it."""
    users = apps.get_model(settings.AUTH_USER_MODEL).objects
    administrators = set(users.filter(is_superuser=True).values_list("username", flat=True))
    memberships = apps.get_model("evaluation", "Membership").objects
    for member in memberships.filter(can_spend=True, user__is_superuser=False):
        named = f", {member.user.username}: "
        changes = member.project.audit.filter(action="project member", subject__contains=named)
        last = changes.order_by("pk").last()
        grant = f"{named}{member.role}, who may spend"
        if not (last and last.actor in administrators and last.subject.endswith(grant)):
            memberships.filter(pk=member.pk).update(spending_unconfirmed=True)


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0005_events_of_earlier_studies"),
    ]

    operations = [
        migrations.AddField(
            model_name="membership",
            name="spending_unconfirmed",
            field=models.BooleanField(
                default=False, help_text="The right dates from when owners could grant it."
            ),
        ),
        migrations.AddField(
            model_name="recruitment",
            name="revoked_invitations",
            field=models.JSONField(default=list, help_text="Their numbers."),
        ),
        migrations.RunPython(mark_unconfirmed_spending, migrations.RunPython.noop),
    ]
