"""Evaluating a model on request: on the test images, a held-out source, or labelled files."""
