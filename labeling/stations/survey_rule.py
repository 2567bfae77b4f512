"""What a site survey calls clear, and saying so in words."""

from typing import Any

from django.utils.translation import gettext as _
from rest_framework import serializers

from labeling.classes import ClassFinder
from labeling.errors import RefusedError
from labeling.fields import StrictSerializer, validated
from labeling.models import Project, SurveyRule

# The all-sky paper's class for any frame taken at night. It says nothing about cloud.
DARK = "dark"
USUALLY_CLEAR = ["bluesky", "clear"]
# Unusable, but through no fault of the camera.
WET = "rain_snow"
USUALLY_UNUSABLE = [DARK, WET, "overlight", "obscured"]


class SurveyRuleSerializer(StrictSerializer):
    clear = serializers.ListField(
        child=serializers.CharField(), help_text="The classes of clear sky."
    )
    unusable = serializers.ListField(
        child=serializers.CharField(), help_text="Those of no use for judging cloud."
    )
    clear_share = serializers.FloatField(min_value=0.01, max_value=1)
    least_observed = serializers.FloatField(min_value=0.01, max_value=1)
    day_above = serializers.FloatField(min_value=-18, max_value=45)
    night_below = serializers.FloatField(min_value=-30, max_value=0)


def rule_of(project: Project, finder: ClassFinder) -> SurveyRule:
    """With only such keys as the project has. Where none is clear, it has no survey."""
    rule = SurveyRule.objects.filter(project=project).first()
    rule = rule or SurveyRule(project=project, clear=USUALLY_CLEAR, unusable=USUALLY_UNUSABLE)
    final = {each.key: finder.final(each).key for each in finder.classes}
    clear, unusable = (
        dict.fromkeys(final[key] for key in some if key in final)
        for some in (rule.clear, rule.unusable)
    )
    rule.clear = [key for key in clear if key != DARK]
    rule.unusable = [key for key in unusable if key not in rule.clear]
    return rule


def change_rule(*, project: Project, changes: Any) -> SurveyRule:
    finder = ClassFinder(project)
    rule = rule_of(project, finder)
    vars(rule).update(validated(SurveyRuleSerializer, changes, partial=True))
    rule.clear, rule.unusable = (
        [finder.final(finder.find(name)).key for name in some]
        for some in (rule.clear, rule.unusable)
    )
    if DARK in rule.clear:
        raise RefusedError(_("A dark frame says nothing about cloud, so it can't count as clear."))
    if set(rule.clear) & set(rule.unusable):
        raise RefusedError(_("A class can't be both clear and unusable."))
    if rule.night_below > rule.day_above:
        raise RefusedError(_("Night can't begin before day has ended."))
    rule.save()
    return rule


def in_words(rule: SurveyRule, finder: ClassFinder) -> str:
    message = _(
        "It is day while the sun is above %(day)g°, and night while it is below %(night)g°. A day "
        "or a night is judged if frames with a class cover %(observed)g%% of it, and clear if "
        "%(share)g%% of that time is “%(classes)s”. Dark frames and unsure ones cover nothing. "
        "A night has the date of its evening."
    )
    return message % {
        "day": rule.day_above,
        "night": rule.night_below,
        "observed": 100 * rule.least_observed,
        "share": 100 * rule.clear_share,
        "classes": " / ".join(finder.find(key).title for key in rule.clear),
    }
