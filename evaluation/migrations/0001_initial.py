import django.core.validators
import django.db.models.deletion
import django.utils.timezone
import evaluation.models.answers
import evaluation.models.studies
import hits.link
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Block',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('size', models.PositiveSmallIntegerField(help_text='Its real trials.')),
                ('times_issued', models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name='Corpus',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('file', models.FileField(max_length=300, upload_to='corpora/')),
                ('filename', models.CharField(max_length=255)),
                ('sha256', models.CharField(max_length=64)),
                ('text_column', models.TextField(blank=True)),
                ('label_column', models.TextField(blank=True)),
                ('size', models.PositiveIntegerField(default=0)),
                ('sensitive', models.BooleanField(default=False)),
                ('note', models.TextField(blank=True)),
            ],
            options={
                'verbose_name_plural': 'corpora',
                'ordering': ['-pk'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ExplanationSet',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('recipe', models.JSONField(default=dict, help_text='How the items were drawn and worded.')),
                ('notes', models.JSONField(default=list, help_text='What a reader of the results must know.')),
            ],
            options={
                'ordering': ['-pk'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=40)),
                ('state', models.CharField(choices=[('queued', 'Waiting'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], db_index=True, default='queued', max_length=20)),
                ('progress', models.FloatField(default=0)),
                ('message', models.TextField(blank=True)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('lease', models.UUIDField(null=True)),
                ('lease_until', models.DateTimeField(null=True)),
                ('resent_at', models.DateTimeField(null=True)),
                ('started_at', models.DateTimeField(null=True)),
                ('finished_at', models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200, unique=True)),
                ('retention_days', models.PositiveIntegerField(blank=True, help_text="Counted from the day that a person's last study here closed. Leave empty to keep them.", null=True, validators=[django.core.validators.MaxValueValidator(36500)], verbose_name="days to keep recruiters' ids")),
            ],
            options={
                'ordering': ['name'],
            },
        ),
        migrations.CreateModel(
            name='TrainedModel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=40)),
                ('scores', models.JSONField(help_text='Macro-F1 on each held-out fold.')),
                ('balance', models.JSONField(help_text='The balancing weight p, where there is one.', null=True)),
                ('folder', models.CharField(help_text="Where storage holds its folds' files.", max_length=300)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Document',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('text', models.TextField()),
                ('label', models.CharField(max_length=200)),
                ('corpus', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='documents', to='evaluation.corpus')),
            ],
        ),
        migrations.CreateModel(
            name='Experiment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('plan', models.JSONField(help_text='A modeling.comparison.plan.Plan.')),
                ('knowledge', models.JSONField(help_text='A modeling.tagging.documents.Knowledge.')),
                ('tags', models.FileField(blank=True, max_length=300, upload_to='experiments/')),
                ('statistics', models.JSONField(help_text='Counts of the tagged corpus.', null=True)),
                ('corpus', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='experiments', to='evaluation.corpus')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to='evaluation.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.project')),
            ],
            options={
                'ordering': ['-pk'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='ExperimentRun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=100)),
                ('result', models.JSONField()),
                ('experiment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='evaluation.experiment')),
            ],
        ),
        migrations.CreateModel(
            name='Condition',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('title', models.CharField(max_length=200)),
                ('description', models.TextField(blank=True)),
                ('faithfulness', models.JSONField(help_text='How well it reflects its model.', null=True)),
                ('explanations', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='conditions', to='evaluation.explanationset')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Item',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=200)),
                ('text', models.TextField(blank=True)),
                ('true_label', models.CharField(blank=True, max_length=200)),
                ('probability', models.FloatField(null=True)),
                ('band', models.CharField(blank=True, max_length=40)),
                ('document', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, to='evaluation.document')),
                ('explanations', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='items', to='evaluation.explanationset')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='ExperimentFold',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('repeat', models.PositiveSmallIntegerField()),
                ('fold', models.PositiveSmallIntegerField()),
                ('experiment', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='folds', to='evaluation.experiment')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to='evaluation.job')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='KsatRun',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('scheme_source', models.TextField()),
                ('settings', models.JSONField(help_text='A modeling.ksat.settings.Settings.')),
                ('split_column', models.TextField(blank=True)),
                ('group_column', models.TextField(blank=True)),
                ('result', models.JSONField(help_text="Table 1, and each fold's annotation.", null=True)),
                ('corpus', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='ksat_runs', to='evaluation.corpus')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to='evaluation.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.project')),
            ],
            options={
                'verbose_name': 'KSAT run',
                'ordering': ['-pk'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='KsatPrediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fold', models.PositiveSmallIntegerField()),
                ('outcome', models.PositiveSmallIntegerField()),
                ('true_outcome', models.PositiveSmallIntegerField()),
                ('probability', models.FloatField()),
                ('reading', models.JSONField(help_text='A modeling.ksat.readings.Reading.')),
                ('vectors', models.BinaryField(help_text="The last layer's CLS, then KCLS, as float16.")),
                ('document', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='evaluation.document')),
                ('run', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='evaluation.ksatrun')),
            ],
        ),
        migrations.CreateModel(
            name='Participant',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('recruiter', models.CharField(max_length=40)),
                ('external_id', models.CharField(max_length=200)),
                ('identified', models.BooleanField(help_text='False when the id names a visit, not a person.')),
                ('simulated', models.BooleanField()),
                ('pseudonym', models.CharField(default=evaluation.models.answers.pseudonym, max_length=20, unique=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.project')),
            ],
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('owner', 'Owner'), ('editor', 'Editor'), ('viewer', 'Viewer')], max_length=20)),
                ('can_spend', models.BooleanField(default=False)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to='evaluation.project')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.AddField(
            model_name='job',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='evaluation.project'),
        ),
        migrations.AddField(
            model_name='explanationset',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.project'),
        ),
        migrations.AddField(
            model_name='corpus',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.project'),
        ),
        migrations.CreateModel(
            name='AuditEntry',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('actor', models.CharField(max_length=200)),
                ('action', models.CharField(max_length=200)),
                ('subject', models.TextField(blank=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='audit', to='evaluation.project')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Stimulus',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(max_length=200)),
                ('content', models.JSONField()),
                ('condition', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='stimuli', to='evaluation.condition')),
                ('item', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='stimuli', to='evaluation.item')),
            ],
            options={
                'verbose_name_plural': 'stimuli',
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Study',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('settings', models.JSONField(help_text='A Design. Read it through `design`.')),
                ('item_count', models.PositiveIntegerField()),
                ('labels', models.JSONField()),
                ('state', models.CharField(choices=[('draft', 'Draft'), ('open', 'Open'), ('paused', 'Paused'), ('closed', 'Closed')], default='draft', max_length=20)),
                ('code', models.CharField(default=evaluation.models.studies.unguessable, max_length=32, unique=True)),
                ('launched_at', models.DateTimeField(null=True)),
                ('closed_at', models.DateTimeField(null=True)),
                ('simulated', models.BooleanField(default=False)),
                ('baseline', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to='evaluation.condition')),
                ('conditions', models.ManyToManyField(related_name='studies', to='evaluation.condition')),
                ('explanations', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='studies', to='evaluation.explanationset')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.project')),
                ('rehearsal_job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, to='evaluation.job')),
                ('rehearsal_of', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='rehearsals', to='evaluation.study')),
            ],
            options={
                'verbose_name_plural': 'studies',
                'ordering': ['-pk'],
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Recruitment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('settings', models.JSONField(help_text='A Plan. Read it through `plan`.')),
                ('reference', models.CharField(default=evaluation.models.studies.unguessable, max_length=32, unique=True)),
                ('confirmed_at', models.DateTimeField(null=True)),
                ('offer', models.JSONField(default=dict, help_text='What was confirmed.')),
                ('place_cost', models.PositiveBigIntegerField(default=0, help_text='With fees.')),
                ('budget', models.PositiveBigIntegerField(default=0)),
                ('wanted', models.PositiveIntegerField(default=0, help_text='Blocks to fill; fewer in a pilot.')),
                ('ordered', models.PositiveIntegerField(default=0, help_text='Places that the budget holds.')),
                ('listing', models.CharField(blank=True, max_length=64)),
                ('places', models.PositiveIntegerField(default=0)),
                ('in_use', models.PositiveIntegerField(default=0)),
                ('listing_open', models.BooleanField(default=False)),
                ('told', models.CharField(blank=True, choices=[('open', 'Open'), ('paused', 'Paused'), ('stopped', 'Stopped')], max_length=20)),
                ('problem', models.TextField(blank=True)),
                ('synced_at', models.DateTimeField(null=True)),
                ('sync_due', models.DateTimeField(default=django.utils.timezone.now)),
                ('due_at', models.DateTimeField(db_index=True, help_text='Null when all is settled.', null=True)),
                ('tended_at', models.DateTimeField(null=True)),
                ('lease', models.UUIDField(null=True)),
                ('lease_until', models.DateTimeField(default=django.utils.timezone.now)),
                ('study', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='recruitment', to='evaluation.study')),
            ],
        ),
        migrations.CreateModel(
            name='Participation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('state', models.CharField(choices=[('working', 'Working'), ('completed', 'Completed'), ('abandoned', 'Abandoned'), ('returned', 'Returned'), ('screened_out', 'Screened out'), ('excluded', 'Excluded'), ('withdrawn', 'Withdrawn'), ('erased', 'Erased'), ('surplus', 'Surplus')], default='working', max_length=20)),
                ('token', models.CharField(default=evaluation.models.studies.unguessable, max_length=32, unique=True)),
                ('completion_code', models.CharField(default=hits.link.completion_code, max_length=20)),
                ('step', models.PositiveSmallIntegerField(default=0, help_text='The page that they are on.')),
                ('stage', models.CharField(choices=[('instructions', 'Instructions'), ('practice', 'Practice'), ('comprehension', 'Comprehension'), ('trials', 'Trials'), ('questionnaire', 'Questionnaire'), ('finished', 'Finished')], default='instructions', max_length=20)),
                ('answered', models.PositiveSmallIntegerField(default=0, help_text='Real trials only.')),
                ('responses', models.JSONField(default=dict, help_text='Comprehension and questionnaire.')),
                ('flags', models.JSONField(default=list)),
                ('exclusion_reason', models.TextField(blank=True)),
                ('excluded_by_rule', models.BooleanField(default=False)),
                ('started_at', models.DateTimeField(auto_now_add=True)),
                ('active_at', models.DateTimeField(auto_now_add=True)),
                ('lease_until', models.DateTimeField()),
                ('finished_at', models.DateTimeField(null=True)),
                ('block', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='participations', to='evaluation.block')),
                ('participant', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='participations', to='evaluation.participant')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='participations', to='evaluation.study')),
            ],
        ),
        migrations.CreateModel(
            name='Look',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('actor', models.CharField(max_length=200)),
                ('answers', models.PositiveIntegerField(help_text='How many were counted then.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='looks', to='evaluation.study')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='FrozenDesign',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('document', models.TextField()),
                ('sha256', models.CharField(max_length=64)),
                ('study', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='frozen', to='evaluation.study')),
            ],
        ),
        migrations.AddField(
            model_name='block',
            name='study',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='blocks', to='evaluation.study'),
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fingerprint', models.CharField(max_length=64)),
                ('external_id', models.CharField(blank=True, help_text='Blank once forgotten.', max_length=64)),
                ('return_to', models.CharField(blank=True, max_length=100)),
                ('status', models.CharField(choices=[('active', 'Active'), ('submitted', 'Submitted'), ('approved', 'Approved'), ('rejected', 'Rejected'), ('returned', 'Returned'), ('timed_out', 'Timed out')], default='active', max_length=20)),
                ('seen_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('check_due', models.DateTimeField(help_text='When to compare its bonuses.', null=True)),
                ('bonuses_missing', models.PositiveBigIntegerField(default=0)),
                ('participation', models.OneToOneField(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='submission', to='evaluation.participation')),
                ('recruitment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='submissions', to='evaluation.recruitment')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Action',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('publish', 'Publish'), ('add_places', 'Add places'), ('pause', 'Pause'), ('resume', 'Resume'), ('stop', 'Stop'), ('approve', 'Approve'), ('reject', 'Reject'), ('bonus', 'Bonus'), ('outside', 'Settled another way')], max_length=20)),
                ('purpose', models.CharField(blank=True, max_length=80)),
                ('key', models.CharField(default=evaluation.models.studies.unguessable, max_length=32, unique=True)),
                ('state', models.CharField(choices=[('planned', 'Planned'), ('sending', 'Sending'), ('confirmed', 'Confirmed'), ('failed', 'Failed'), ('unknown', 'Unknown')], default='planned', max_length=20)),
                ('amount', models.PositiveBigIntegerField(default=0)),
                ('fees', models.PositiveBigIntegerField(default=0)),
                ('places', models.PositiveIntegerField(default=0)),
                ('reason', models.TextField(blank=True)),
                ('by', models.CharField(max_length=200)),
                ('note', models.TextField(blank=True, help_text='What happened, if it was not plain success.')),
                ('dismissed', models.BooleanField(default=False)),
                ('attempts', models.PositiveIntegerField(default=0)),
                ('expected', models.PositiveBigIntegerField(default=0, help_text='Their bonuses once it is paid.')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('due_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('sent_at', models.DateTimeField(null=True)),
                ('doubted_at', models.DateTimeField(help_text='The first send that may have worked.', null=True)),
                ('recruitment', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='actions', to='evaluation.recruitment')),
                ('submission', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='actions', to='evaluation.submission')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='Prediction',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fold', models.PositiveSmallIntegerField()),
                ('label', models.CharField(max_length=200)),
                ('probability', models.FloatField()),
                ('explainable', models.BooleanField()),
                ('reading', models.JSONField()),
                ('faithfulness', models.JSONField(default=dict, help_text='By kind of explanation and measure.')),
                ('controls', models.JSONField(default=dict, help_text='The words of the control conditions.')),
                ('document', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='evaluation.document')),
                ('model', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='predictions', to='evaluation.trainedmodel')),
            ],
        ),
        migrations.CreateModel(
            name='Training',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('model_names', models.JSONField()),
                ('preset', models.CharField(max_length=40)),
                ('folds', models.PositiveSmallIntegerField()),
                ('seed', models.PositiveIntegerField()),
                ('options', models.JSONField(default=dict, help_text='The device, transformer and vector files.')),
                ('knowledge', models.JSONField(default=dict, help_text='A modeling.tagging.documents.Knowledge.')),
                ('corpus', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='trainings', to='evaluation.corpus')),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, to='evaluation.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.project')),
            ],
            options={
                'ordering': ['-pk'],
                'abstract': False,
            },
        ),
        migrations.AddField(
            model_name='trainedmodel',
            name='training',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trained', to='evaluation.training'),
        ),
        migrations.AddField(
            model_name='explanationset',
            name='training',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='explanation_sets', to='evaluation.training'),
        ),
        migrations.CreateModel(
            name='Trial',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('position', models.PositiveSmallIntegerField()),
                ('role', models.CharField(choices=[('real', 'Real'), ('practice', 'Practice'), ('check', 'Check')], default='real', max_length=20)),
                ('shown_label', models.CharField(max_length=200)),
                ('expected', models.CharField(blank=True, help_text='For practice and checks.', max_length=200)),
                ('content', models.JSONField(help_text='What a check shows, since it has no item.', null=True)),
                ('block', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trials', to='evaluation.block')),
                ('item', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='trials', to='evaluation.item')),
            ],
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('values', models.JSONField(help_text='A value for each question.')),
                ('page_ms', models.PositiveIntegerField(null=True)),
                ('server_ms', models.PositiveIntegerField(null=True)),
                ('signals', models.JSONField(default=list, help_text='Of: hidden, pasted, automated.')),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('participation', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='answers', to='evaluation.participation')),
                ('trial', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='answers', to='evaluation.trial')),
            ],
        ),
        migrations.CreateModel(
            name='TrialStimulus',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('side', models.PositiveSmallIntegerField(default=0)),
                ('stimulus', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to='evaluation.stimulus')),
                ('trial', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='slots', to='evaluation.trial')),
            ],
        ),
        migrations.AddField(
            model_name='trial',
            name='stimuli',
            field=models.ManyToManyField(through='evaluation.TrialStimulus', to='evaluation.stimulus'),
        ),
        migrations.AddConstraint(
            model_name='document',
            constraint=models.UniqueConstraint(fields=('corpus', 'number'), name='one_document_per_number'),
        ),
        migrations.AddConstraint(
            model_name='experimentrun',
            constraint=models.UniqueConstraint(fields=('experiment', 'key'), name='one_result_per_run'),
        ),
        migrations.AddConstraint(
            model_name='condition',
            constraint=models.UniqueConstraint(fields=('explanations', 'name'), name='one_condition_per_name'),
        ),
        migrations.AddConstraint(
            model_name='item',
            constraint=models.UniqueConstraint(fields=('explanations', 'key'), name='one_item_per_key'),
        ),
        migrations.AddConstraint(
            model_name='experimentfold',
            constraint=models.UniqueConstraint(fields=('experiment', 'repeat', 'fold'), name='one_job_per_fold'),
        ),
        migrations.AddConstraint(
            model_name='ksatprediction',
            constraint=models.UniqueConstraint(fields=('run', 'document'), name='one_ksat_prediction_each'),
        ),
        migrations.AddConstraint(
            model_name='participant',
            constraint=models.UniqueConstraint(fields=('project', 'recruiter', 'external_id', 'identified', 'simulated'), name='one_participant_per_id'),
        ),
        migrations.AddConstraint(
            model_name='membership',
            constraint=models.UniqueConstraint(fields=('project', 'user'), name='one_role_each'),
        ),
        migrations.AddConstraint(
            model_name='stimulus',
            constraint=models.UniqueConstraint(fields=('item', 'condition'), name='one_stimulus_per_cell'),
        ),
        migrations.AddIndex(
            model_name='participation',
            index=models.Index(fields=['state', 'lease_until'], name='evaluation__state_8637d6_idx'),
        ),
        migrations.AddConstraint(
            model_name='participation',
            constraint=models.UniqueConstraint(condition=models.Q(('state__in', ['working', 'completed'])), fields=('block',), name='one_live_holder_per_block'),
        ),
        migrations.AddConstraint(
            model_name='participation',
            constraint=models.UniqueConstraint(fields=('participant', 'block'), name='one_go_at_a_block'),
        ),
        migrations.AddConstraint(
            model_name='block',
            constraint=models.UniqueConstraint(fields=('study', 'number'), name='one_block_per_number'),
        ),
        migrations.AddConstraint(
            model_name='submission',
            constraint=models.UniqueConstraint(fields=('recruitment', 'fingerprint'), name='one_row_per_go'),
        ),
        migrations.AddIndex(
            model_name='action',
            index=models.Index(fields=['recruitment', 'state'], name='evaluation__recruit_4c1186_idx'),
        ),
        migrations.AddConstraint(
            model_name='action',
            constraint=models.UniqueConstraint(fields=('submission', 'purpose'), name='one_payment_per_person_and_purpose'),
        ),
        migrations.AddConstraint(
            model_name='prediction',
            constraint=models.UniqueConstraint(fields=('model', 'document'), name='one_prediction_each'),
        ),
        migrations.AddConstraint(
            model_name='trainedmodel',
            constraint=models.UniqueConstraint(fields=('training', 'name'), name='one_model_per_name'),
        ),
        migrations.AddConstraint(
            model_name='answer',
            constraint=models.UniqueConstraint(fields=('participation', 'trial'), name='one_answer_per_trial'),
        ),
        migrations.AddConstraint(
            model_name='trialstimulus',
            constraint=models.UniqueConstraint(fields=('trial', 'side'), name='one_stimulus_per_side'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(fields=('block', 'position'), name='one_trial_per_position'),
        ),
        migrations.AddConstraint(
            model_name='trial',
            constraint=models.UniqueConstraint(fields=('block', 'item'), name='no_item_twice_in_a_block'),
        ),
    ]
