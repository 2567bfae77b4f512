import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='DaySpan',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('day', models.DateField()),
                ('side', models.CharField(choices=[('train', 'Training'), ('test', 'Test')], max_length=5)),
                ('first_time', models.DateTimeField()),
                ('last_time', models.DateTimeField()),
                ('image_count', models.PositiveBigIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Exposure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.RenameField(
            model_name='project',
            old_name='test_chance',
            new_name='untimed_test_deficit',
        ),
        migrations.AddField(
            model_name='annotation',
            name='unblinded_by',
            field=models.CharField(blank=True, choices=[('range', 'Given to a time range'), ('prediction', "Given after seeing the model's prediction")], max_length=10),
        ),
        migrations.AddField(
            model_name='image',
            name='day',
            field=models.DateField(null=True),
        ),
        migrations.AddField(
            model_name='image',
            name='duplicate_in_training',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='image',
            name='split_supplied',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='import',
            name='split_rule',
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name='import',
            name='split_table',
            field=models.JSONField(null=True),
        ),
        migrations.AddIndex(
            model_name='image',
            index=models.Index(condition=models.Q(('split_supplied', True)), fields=['project', 'side', 'duplicate_in_training'], name='image_split_supplied'),
        ),
        migrations.AddIndex(
            model_name='image',
            index=models.Index(condition=models.Q(('side', 'test'), ('state', 'open')), fields=['project', 'time', 'source'], name='image_open_tests'),
        ),
        migrations.AddField(
            model_name='dayspan',
            name='project',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='day_spans', to='labeling.project'),
        ),
        migrations.AddField(
            model_name='exposure',
            name='blind_label',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.labelclass'),
        ),
        migrations.AddField(
            model_name='exposure',
            name='image',
            field=models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='labeling.image'),
        ),
        migrations.AddField(
            model_name='exposure',
            name='project',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='exposures', to='labeling.project'),
        ),
        migrations.AddField(
            model_name='exposure',
            name='user',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL),
        ),
        migrations.AddField(
            model_name='annotation',
            name='blind',
            field=models.GeneratedField(db_persist=True, expression=models.Q(('informed', False), ('shown_label__isnull', True), ('unblinded_by', ''), models.Q(('bulk', False), ('origin', 'review'), _connector='OR')), output_field=models.BooleanField()),
        ),
        migrations.AddConstraint(
            model_name='dayspan',
            constraint=models.UniqueConstraint(fields=('project', 'day', 'side'), name='one_span_per_side'),
        ),
        migrations.AddIndex(
            model_name='exposure',
            index=models.Index(condition=models.Q(('blind_label__isnull', False)), fields=['project'], name='exposure_relabelled'),
        ),
        migrations.AddConstraint(
            model_name='exposure',
            constraint=models.UniqueConstraint(fields=('image', 'user'), name='first_exposure'),
        ),
    ]
