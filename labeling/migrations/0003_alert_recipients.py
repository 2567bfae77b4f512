from django.db import migrations, models


def copy_recipients_from_rules(apps, schema_editor):
    """Fill the new fields of existing deliveries, which used to be read from the rule."""
    for rule in apps.get_model("labeling", "AlertRule").objects.all():
        deliveries = apps.get_model("labeling", "Delivery").objects.filter(alert__rule=rule)
        deliveries.update(language=rule.language)
        deliveries.filter(email="").update(webhook=rule.webhook, secret=rule.secret)


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0002_independent_scores'),
    ]

    operations = [
        migrations.AddField(
            model_name='alert',
            name='end_reason',
            field=models.CharField(blank=True, choices=[('recovered', 'The condition no longer holds.'), ('no-frames', 'The source stopped sending frames.'), ('not-live', 'The source is no longer live.'), ('rule-changed', 'The rule was changed.'), ('rule-removed', 'The rule was removed.')], default='', max_length=20),
        ),
        migrations.AddField(
            model_name='delivery',
            name='language',
            field=models.CharField(default='en', max_length=10),
        ),
        migrations.AddField(
            model_name='delivery',
            name='secret',
            field=models.CharField(blank=True, default='', max_length=100),
        ),
        migrations.AddField(
            model_name='delivery',
            name='webhook',
            field=models.CharField(blank=True, default='', max_length=2000),
        ),
        migrations.RunPython(copy_recipients_from_rules, migrations.RunPython.noop),
    ]
