"""Decoders for the files that stations have. None of them needs Django."""
