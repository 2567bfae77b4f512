from django.db import migrations


class Migration(migrations.Migration):
    """Its rows are now `labeling.Exposure`s; see `training.0003_upgrade_scoring_data`."""

    dependencies = [("inference", "0002_independent_scores")]
    operations = [migrations.DeleteModel(name="Sighting")]
