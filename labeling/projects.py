"""Creating projects, and changing their settings."""

from collections.abc import Sequence
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling import schemes
from labeling.classes import ClassFinder, create_classes, own_class
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, share_field, validated
from labeling.jobs import revisions
from labeling.models import Project, Strategy
from labeling.models.projects import (
    DEFAULT_TEST_SHARE,
    MAX_CHECK_RATE,
    MAX_OPINIONS,
    MAX_TEST_SHARE,
    RULES,
)
from labeling.names import clean_name
from labeling.review.verdicts import settle_soon

# The address of the page that creates a project.
RESERVED_SLUG = "new"


def slug_for(name: str) -> str:
    return slugify(name, allow_unicode=True)[:100]


def split_class_names(text: str) -> list[str]:
    """One name a line or, on a single line, names between commas of either script."""
    lines = text.strip().splitlines()
    if len(lines) == 1:
        lines = lines[0].replace("，", ",").replace("、", ",").split(",")
    return [name.strip() for name in lines if name.strip()]


@transaction.atomic
def create_project(
    *,
    name: str,
    scheme: str = "",
    classes: Sequence[str] = (),
    test_share: float = DEFAULT_TEST_SHARE,
    slug: str = "",
    synthetic: bool = False,
) -> Project:
    name = clean_name(name, longest=100)
    slug = slug_for(slug or name)
    if not slug or slug == RESERVED_SLUG:
        raise RefusedError(_("“%(name)s” makes no address. Choose another name.") % {"name": name})
    if bool(scheme) == bool(classes):
        raise RefusedError(_("Choose a scheme or give your own classes, one or the other."))
    if not 0 <= test_share <= MAX_TEST_SHARE:
        raise RefusedError(_("The test share must be from 0 to %(n)s.") % {"n": MAX_TEST_SHARE})
    definitions = schemes.get(scheme).classes if scheme else [own_class(each) for each in classes]
    try:
        project = Project.objects.create(
            name=name, slug=slug, scheme=scheme, test_share=test_share, synthetic=synthetic
        )
    except IntegrityError as error:
        raise RefusedError(_("There is already a project “%(slug)s”.") % {"slug": slug}) from error
    project.make_folder()
    create_classes(project, definitions)
    return project


class ProjectChanges(StrictSerializer):
    name = serializers.CharField(help_text="The project's address stays as it is.")
    opinions = serializers.IntegerField(
        min_value=1, max_value=MAX_OPINIONS, help_text="Independent labels an image."
    )
    blind = serializers.BooleanField(help_text="Show nobody a suggestion while they label.")
    confirm_tests = serializers.BooleanField(help_text="Score only reviewed test labels.")
    audit_rate = share_field(help_text="The share of labels that go to review at random.")
    check_rate = serializers.FloatField(
        min_value=0, max_value=MAX_CHECK_RATE, help_text="The share of check questions."
    )
    strategy = serializers.ChoiceField(Strategy.choices, help_text="The order of the queue.")
    sought = serializers.CharField(allow_blank=True, help_text="The class that `more-of` finds.")

    def validate_name(self, name: str) -> str:
        return clean_name(name, longest=100)


@transaction.atomic
def change_project(*, project: Project, changes: Any) -> None:
    checked = validated(ProjectChanges, changes, partial=True)
    project.lock()
    rules_change = any(checked[rule] != getattr(project, rule) for rule in checked.keys() & RULES)
    if checked.keys() & {"strategy", "sought"}:
        checked |= _order(project, checked)
        revisions.announce(project, revisions.STRATEGY)
    Project.objects.filter(pk=project.pk).update(**checked)
    project.refresh_from_db()
    if rules_change:
        settle_soon(project, project.images.all())


def _order(project: Project, changes: dict[str, Any]) -> dict[str, str]:
    """Naming a class to look for is enough to start looking for it."""
    implied = Strategy.MORE_OF if changes.get("sought") else project.strategy
    strategy = changes.get("strategy", implied)
    if strategy != Strategy.MORE_OF:
        return {"strategy": strategy, "sought": ""}
    if not (name := changes.get("sought", project.sought)):
        raise RefusedError(_("Choose the class to find more of."))
    finder = ClassFinder(project)
    if not (label := finder.final(finder.find(name))).in_use:
        raise RefusedError(_("The class “%(name)s” is retired.") % {"name": label.title})
    return {"strategy": strategy, "sought": label.key}
