"""Telling people when a class holds, a source falls silent, or its frames turn strange."""
