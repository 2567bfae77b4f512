"""The manual against the product."""

import re
from pathlib import Path

import pytest
from django.conf import settings
from django.core.management import get_commands, load_command_class

pytestmark = pytest.mark.once
ROOT = Path(__file__).resolve().parents[2]
PAGES = {e: e.read_text(encoding="utf-8") for e in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
MANUAL = "\n".join(PAGES.values())
OPERATIONS = PAGES[ROOT / "docs/operations.md"]
COMMANDS = {
    name: load_command_class(app, name).create_parser("skysite", name).format_help()
    for name, app in get_commands().items()
    if app in ("skysite", "labeling", "inference", "training")
}


def anchors(text):
    titles = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles}


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / file).resolve() if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(PAGES[target]), (page.name, file, anchor)


def test_every_command_and_setting_is_in_the_manual():
    assert [name for name in COMMANDS if not re.search(f"`{name}[ `]", OPERATIONS)] == []
    assert [name for name in settings.KNOWN_VARIABLES if name not in OPERATIONS] == []


def test_the_manuals_commands_have_the_options_that_it_gives_them():
    lines = re.findall(r"(?:^|`)skysite ([a-z]+)([^`#\n]*)", MANUAL, re.MULTILINE)
    assert len(lines) > 20
    for name, rest in lines:
        assert set(re.findall(r"--[a-z-]+", rest)) <= set(re.findall(r"--[a-z-]+", COMMANDS[name]))
