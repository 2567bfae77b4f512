"""Evidence of how good the labels are."""
