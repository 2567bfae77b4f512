from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('inference', '0001_initial'),
    ]

    operations = [
        migrations.AddField(
            model_name='modelversion',
            name='regions',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='outfit',
            name='compare_after_annotation',
            field=models.PositiveBigIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name='appointment',
            name='reason',
            field=models.CharField(choices=[('better', 'It did better on the test images'), ('only', 'No other model could serve'), ('chosen', 'An admin chose it'), ('rolled-back', 'An admin rolled back to it'), ('region', "A source's region changed after the previous model was trained")], max_length=12),
        ),
    ]
