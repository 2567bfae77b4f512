"""Backing up, restoring, upgrading and auditing what a site has stored."""
