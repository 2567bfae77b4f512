"""Listing the commands and URL patterns of the running Django project.

The generator runs this file inside the release, so it imports nothing from this repository.
"""

import argparse
import re

from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver


def describe_parser(parser):
    """Return the options, positional arguments and subcommands of an argparse parser."""
    description = {"options": {}, "positionals": [], "subcommands": {}}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            description["subcommands"] = {
                name: describe_parser(subparser) for name, subparser in action.choices.items()
            }
            continue
        argument = {
            "nargs": action.nargs,
            "required": action.required,
            "choices": action.choices and [str(choice) for choice in action.choices],
        }
        if not action.option_strings:
            description["positionals"].append(argument)
        elif action.help != argparse.SUPPRESS:
            description["options"] |= dict.fromkeys(action.option_strings, argument)
    return description


def describe_commands():
    """Return `describe_parser` of each command that doesn't come from a library."""
    libraries = {"django", "axes", "drf_spectacular", "rest_framework"}
    return {
        name: describe_parser(load_command_class(app, name).create_parser("skysite", name))
        for name, app in get_commands().items()
        if app.partition(".")[0] not in libraries
    }


def list_example_paths(resolver=None, prefixes=("/",)):
    """Return a path for each URL pattern and each value of its enumerated parameters."""
    paths = []
    for entry in (resolver or get_resolver()).url_patterns:
        suffixes = [str(entry.pattern)]
        for name, converter in entry.pattern.converters.items():
            values = [each for each in converter.regex.split("|") if re.fullmatch(r"[\w-]+", each)]
            if name == "slug":
                values = ["clouds"]
            elif re.fullmatch(converter.regex, "1"):
                values.append("1")
            suffixes = [
                re.sub(rf"<(\w+:)?{name}>", value, suffix)
                for suffix in suffixes
                for value in values
            ]
        joined = [prefix + suffix for prefix in prefixes for suffix in suffixes]
        paths += list_example_paths(entry, joined) if isinstance(entry, URLResolver) else joined
    return paths
