"""Checking what an admin asks to have trained, for the form, the API and the command alike."""

import math
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, NoReturn

from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, validated
from labeling.ingest.sources import find_source
from labeling.models import Project, Source
from training.recipes import RECIPES
from training.recipes.design import Recipe
from training.recipes.settings import Rule


@dataclass(frozen=True)
class Setting:
    name: str
    type: str
    default: Any
    rule: Rule


@dataclass(frozen=True)
class Order:
    recipe: str
    settings: dict[str, Any]
    held_out: Source | None


class OrderSerializer(StrictSerializer):
    recipe = serializers.CharField()
    settings = serializers.DictField(default=dict, help_text="Those not given are the defaults.")
    held_out = serializers.CharField(
        allow_null=True, allow_blank=True, default=None, help_text="A source not to learn from."
    )


def settings_of(recipe: Recipe) -> list[Setting]:
    """The seed, which every recipe has, comes last."""
    seed, *own = fields(recipe.settings)
    return [
        Setting(each.name, type(each.default).__name__, each.default, each.metadata["rule"])
        for each in (*own, seed)
    ]


def find_recipe(key: str) -> Recipe:
    if key not in RECIPES:
        message = _("There is no recipe “%(key)s”. The recipes are: %(keys)s.")
        raise RefusedError(message % {"key": key, "keys": ", ".join(RECIPES)})
    return RECIPES[key]


def check(
    project: Project, *, recipe: str, settings: dict[str, Any], held_out: str | None
) -> Order:
    chosen = dict(validated(_serializer(find_recipe(recipe).key), settings))
    return Order(recipe, chosen, find_source(project, held_out) if held_out else None)


@cache
def _serializer(key: str) -> type[StrictSerializer]:
    declared = {each.name: _field(each) for each in settings_of(RECIPES[key])}
    return type("Settings", (StrictSerializer,), declared)


class _Choice(serializers.ChoiceField):
    def fail(self, key: str, **values: Any) -> NoReturn:
        message = _("Choose one of: %(keys)s.") % {"keys": ", ".join(self.choices)}
        raise serializers.ValidationError(message)


def _field(setting: Setting) -> serializers.Field:
    rule, default = setting.rule, setting.default
    if rule.choices:
        return _Choice(rule.choices, default=default)
    if rule.pattern:
        return serializers.RegexField(rf"^{rule.pattern}\Z", default=default)
    if rule.within is None:
        return serializers.BooleanField(default=default)
    limits: Any = {"min_value": rule.within[0], "max_value": rule.within[1], "default": default}
    if setting.type == "int":
        return serializers.IntegerField(**limits)
    return serializers.FloatField(**limits, validators=[_finite])


def _finite(value: float) -> None:
    if not math.isfinite(value):
        raise serializers.ValidationError(serializers.FloatField.default_error_messages["invalid"])
