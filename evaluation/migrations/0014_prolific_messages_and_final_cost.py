from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0013_signs"),
    ]

    operations = [
        migrations.AddField(
            model_name="recruitment",
            name="final_cost",
            field=models.PositiveBigIntegerField(help_text="Once all is settled.", null=True),
        ),
        migrations.AlterField(
            model_name="action",
            name="kind",
            field=models.CharField(
                choices=[
                    ("publish", "Publish"),
                    ("add_places", "Add places"),
                    ("pause", "Pause"),
                    ("resume", "Resume"),
                    ("stop", "Stop"),
                    ("approve", "Approve"),
                    ("reject", "Reject"),
                    ("bonus", "Bonus"),
                    ("outside", "Settled another way"),
                    ("message", "Message to"),
                    ("ask_to_return", "Ask for a return from"),
                    ("demographics", "Fetch demographics"),
                ],
                max_length=20,
            ),
        ),
    ]
