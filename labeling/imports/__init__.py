"""Bringing images, labels and gauge logs in, as work with a preview, progress and a report."""
