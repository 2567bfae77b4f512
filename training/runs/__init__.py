"""Recipes' training runs: starting them, and seeing them through."""
