from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluation", "0009_general_trials")]

    operations = [
        migrations.AlterField(
            model_name="recruitment",
            name="settings",
            field=models.JSONField(help_text="Read it through `parsed_settings`."),
        ),
    ]
