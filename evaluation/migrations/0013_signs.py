from typing import Any

from django.db import migrations, models


def mark_launched_studies(apps: Any, _schema_editor: Any) -> None:
    """Their raters agreed to a consent page that did not speak of signs."""
    studies = apps.get_model("evaluation", "Study").objects
    studies.exclude(state="draft").update(predates_signs=True)


class Migration(migrations.Migration):

    dependencies = [
        ('evaluation', '0012_assets'),
    ]

    operations = [
        migrations.AddField(
            model_name='participation',
            name='evidence',
            field=models.JSONField(db_default={}, default=dict, help_text='A sentence for each flag.'),
        ),
        migrations.AddField(
            model_name='participation',
            name='signals',
            field=models.JSONField(db_default=[], default=list, help_text='From other pages than trials.'),
        ),
        migrations.AddField(
            model_name='study',
            name='predates_signs',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name='answer',
            name='signals',
            field=models.JSONField(default=list, help_text='What the browser reported.'),
        ),
        migrations.RunPython(mark_launched_studies, migrations.RunPython.noop),
    ]
