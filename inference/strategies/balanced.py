"""What the model learns most from: typical images first, then doubtful ones and rare classes."""

from collections import Counter

import numpy as np

from inference.head import Head, Judgement
from inference.strategies.survey import LEADS, Situation, Survey
from labeling.models import LabelClass, Slot
from labeling.queue.slots import Choice

Reason = Slot.Reason
# Doubt is the second class's probability over the first's. Above this, the model is unsure.
UNSURE = 0.5
# A class is rare while it has less than this part of an even share of the labels.
RARE = 0.5
# One pick in so many goes to a rare class, if some image has this chance of being one.
RARE_TURN, RARE_CHANCE = 3, 0.1
# After so many labels of a single class, the others must lie among the unusual images.
ALL_ALIKE = 3


def choose(situation: Situation) -> list[Choice]:
    # Only the first few picks are used before the next choice, so the turns carry on from the last.
    first_turn = len(situation.labels) + len(situation.leased)
    if situation.head is None:
        return _explore(Survey(situation), first_turn, len(situation.labels) >= ALL_ALIKE)
    rare = _rare_classes(situation, situation.head)
    kinds = [None, *rare[:5]]
    leads = [pk for label in kinds for pk in situation.suggested(label, LEADS // len(kinds))]
    survey = Survey(situation, leads)
    if survey.judgement is None:
        return []
    columns = [situation.head.classes.index(label.key) for label in rare]
    return _learn(survey, survey.judgement, first_turn, columns)


def _explore(survey: Survey, first_turn: int, all_alike: bool) -> list[Choice]:
    if not survey.ids:
        return []
    picker = survey.picker()
    return [
        Choice(survey.ids[picker.unusual()], Reason.UNUSUAL)
        if all_alike and (first_turn + turn) % 2
        else Choice(survey.ids[picker.typical()], Reason.COVERAGE)
        for turn in survey.turns
    ]


def _learn(survey: Survey, found: Judgement, first_turn: int, rare: list[int]) -> list[Choice]:
    ranked = np.sort(found.chances, axis=1)
    doubt = np.where(found.unfamiliar, 1, ranked[:, -2] / ranked[:, -1])
    picker, choices = survey.picker(doubt), []
    for turn in survey.turns:
        cycle, step = divmod(first_turn + turn, RARE_TURN)
        row, reason = None, Reason.RARE
        if rare and not step:
            row = picker.best(
                found.chances[:, rare[cycle % len(rare)]], copy_worth=0, least=RARE_CHANCE
            )
        if row is None:
            row = picker.typical()
            reason = Reason.UNSURE if doubt[row] > UNSURE else Reason.COVERAGE
            reason = Reason.UNUSUAL if found.unfamiliar[row] else reason
        choices.append(Choice(survey.ids[row], reason))
    return choices


def _rare_classes(situation: Situation, head: Head) -> list[LabelClass]:
    """The rarest first."""
    counts = Counter(situation.labels.values())
    few = RARE * len(situation.labels) / len(head.classes)
    known = situation.project.classes.in_use().filter(key__in=head.classes)
    return sorted((each for each in known if counts[each.key] < few), key=lambda e: counts[e.key])
