"""The grid's tiles. A template loop would take longer than the rest of the page together."""

from collections.abc import Iterable
from html import escape
from statistics import median

from django import template
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import gettext as _

from labeling.browse.cards import Card
from labeling.models import Flag, Image, LabelClass, Verdict
from labeling.templatetags.skysite import swatch

register = template.Library()


@register.simple_tag(takes_context=True)
def tiles(context: template.Context, images: Iterable[Card]) -> SafeString:
    grid = reverse("grid", args=[context["request"].project.slug])
    states = {value: escape(str(title)) for value, title in Image.State.choices}
    reasons = {value: escape(str(title)) for value, title in Flag.Reason.choices}
    blind, unfamiliar = escape(_("Blind")), escape(_("Unfamiliar"))
    names: dict[int, tuple[str, str]] = {}

    def name(label: LabelClass) -> tuple[str, str]:
        if label.pk not in names:
            names[label.pk] = swatch(label), escape(label.title)
        return names[label.pk]

    def tile(card: Card) -> str:
        facts = f'data-state="{card.state}"' + " data-blind" * card.blind
        caption = blind if card.blind and card.state == Image.State.OPEN else states[card.state]
        proposal = None
        if card.label:
            auto = " · auto" * (card.basis == Verdict.Basis.AUTO)
            caption = "{} <b>{}</b>".format(*name(card.label)) + auto
            proposal = card.label if card.flags else None
        elif card.suggestion and card.suggestion.unfamiliar and card.state == Image.State.OPEN:
            caption = f"<i>{unfamiliar}</i>"
        elif card.suggestion and card.state == Image.State.OPEN:
            proposal, chance = card.suggestion.label, card.suggestion.confidence
            facts += f' data-suggestion="{escape(proposal.key)}" data-confidence="{chance}"'
            caption = f"<i>{chance:.0%} {name(proposal)[1]}?</i>"
        elif card.flags and card.flags[0].answers:
            answers = escape(" · ".join(card.flags[0].answers))
            caption = f'<b title="{answers}">{answers}</b>'
        if proposal:
            facts += f' data-proposal="{escape(proposal.key)}"'
        why = reasons[card.flags[0].reason] if card.flags else ""
        note = f'<small title="{why}">{why}</small>' if why else ""
        path = escape(card.title)
        return (
            f'<li class="tile" {facts}>'
            f'<input type="checkbox" name="images" value="{card.id}" title="{path}"'
            f' aria-label="{path}"><img src="{card.thumbnail}" alt="">'
            f'<span class="given" hidden></span><a href="{grid}{card.id}/">{caption}</a>{note}</li>'
        )

    return mark_safe("".join(map(tile, images)))


@register.filter
def usual_shape(images: Iterable[Card]) -> str:
    """Width over height for the tiles, so that most pictures fill theirs."""
    usual = median([card.width / card.height for card in images] or [1])
    return f"{min(max(usual, 0.75), 2):.2f}"
