import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0015_waves_and_amendments"),
    ]

    operations = [
        migrations.CreateModel(
            name="Judge",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "settings",
                    models.JSONField(
                        help_text="Of the latest run. Read it through `parsed_settings`."
                    ),
                ),
                (
                    "spent",
                    models.PositiveBigIntegerField(
                        default=0,
                        help_text="In millionths. A request counts at its dearest until it is answered.",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, to="evaluation.job"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="judges",
                        to="evaluation.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="JudgeAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "values",
                    models.JSONField(
                        help_text="Null if the study's form refused its replies.", null=True
                    ),
                ),
                (
                    "request_hash",
                    models.CharField(help_text="An equal request reuses the reply.", max_length=64),
                ),
                ("reply", models.TextField()),
                (
                    "served_by",
                    models.TextField(blank=True, help_text="The server's own name for the model."),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="evaluation.judge",
                    ),
                ),
                (
                    "trial",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="evaluation.trial",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(fields=("study", "name"), name="one_judge_per_name"),
        ),
        migrations.AddIndex(
            model_name="judgeanswer",
            index=models.Index(
                fields=["judge", "request_hash"], name="evaluation__judge_i_6102f5_idx"
            ),
        ),
        migrations.AddConstraint(
            model_name="judgeanswer",
            constraint=models.UniqueConstraint(
                fields=("judge", "trial"), name="one_judgement_per_trial"
            ),
        ),
    ]
