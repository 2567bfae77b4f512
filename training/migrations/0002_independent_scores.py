import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0002_independent_scores'),
        ('training', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='ProposalCount',
            fields=[
                ('label', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='labeling.labelclass')),
                ('count', models.PositiveIntegerField(default=0)),
                ('fingerprint', models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.AddField(
            model_name='acceptance',
            name='blind_labels',
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='acceptance',
            name='counts_days',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='acceptance',
            name='legacy_test_ids',
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name='acceptance',
            name='serving',
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name='acceptance',
            name='unlabelled_units',
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name='acceptedclass',
            name='alpha',
            field=models.FloatField(default=0.05),
        ),
        migrations.AddField(
            model_name='acceptedclass',
            name='held_back',
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.CreateModel(
            name='Evaluation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=20)),
                ('name', models.TextField()),
                ('source', models.CharField(blank=True, max_length=100)),
                ('archive_file', models.CharField(blank=True, max_length=200)),
                ('table_file', models.CharField(blank=True, max_length=200)),
                ('as_labels', models.BooleanField(default=False)),
                ('state', models.CharField(choices=[('queued', 'Waiting for a worker'), ('done', 'Done'), ('failed', 'Failed')], default='queued', max_length=10)),
                ('done', models.PositiveBigIntegerField(default=0)),
                ('attempts', models.PositiveSmallIntegerField(default=0)),
                ('result', models.JSONField(null=True)),
                ('error', models.TextField(blank=True)),
                ('language', models.CharField(max_length=10)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='evaluations', to='labeling.project')),
            ],
        ),
    ]
