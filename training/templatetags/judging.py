"""Models and their scores on pages. Through these, `labeling` shows them and imports nothing."""

from django import template
from django.utils.html import format_html
from django.utils.translation import gettext as _

from inference.models import LIVE, LOADED, ModelVersion
from labeling.templatetags.skysite import percent
from training.auto.watch import describe_auto_labels_at_risk
from training.judging.promotion import describe
from training.judging.scores import Score
from training.recipes import RECIPES
from training.status import status_of

register = template.Library()
register.simple_tag(status_of, name="model_status")
register.simple_tag(describe_auto_labels_at_risk)
register.filter("outcome", describe)


@register.filter
def recipe_title(key: str) -> str:
    others = {LIVE: _("Live model"), LOADED: _("Loaded from a file")}
    return _(RECIPES[key].title) if key in RECIPES else others.get(key, key)


@register.filter
def model_title(version: ModelVersion | None) -> str:
    if version is None or version.is_live:
        return recipe_title(LIVE)
    name = version.name or recipe_title(version.recipe)
    if version.blueprint and version.blueprint["architecture"] == "timm" and not version.name:
        name += f" ({version.blueprint['options']['name']})"
    return _("Model %(number)s: %(name)s") % {"number": version.number, "name": name}


@register.filter
def with_interval(score: Score | None) -> str:
    if score is None:
        return "–"
    figures = percent(score.value, 1), percent(score.low), percent(score.high), f"{score.count:,}"
    return format_html("{} <small>{}–{} · n = {}</small>", *figures)


@register.filter
def shade(count: int, row: list[int]) -> int:
    """From 0 to 5, by the cell's share of its row."""
    return -(-5 * count // max(sum(row), 1))


@register.filter
def paired(first: list, second: list) -> zip:
    return zip(first, second, strict=True)


@register.filter
def in_percent(share: float) -> str:
    return f"{share * 100:g}"
