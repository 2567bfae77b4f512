"""Fitting a recipe's network. Nothing here needs Django, or ever sees a test image."""
