"""The train/test split: days, groups, splits that users supply, and what the two sides share."""
