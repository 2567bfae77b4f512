"""Scoring models on the test images, and choosing the one that is in charge."""
