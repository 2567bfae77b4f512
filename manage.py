#!/usr/bin/env python
"""The same as the `skysite` command."""

from skysite.cli import main

if __name__ == "__main__":
    main()
