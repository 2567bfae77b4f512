"""Auto-accept: verdicts from a frozen model, where test labels show that it is precise enough."""
