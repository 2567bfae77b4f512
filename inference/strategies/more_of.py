"""The images that most probably belong to one class."""

from inference import similar
from inference.strategies import balanced
from inference.strategies.survey import LEADS, Situation, Survey
from labeling.classes import ClassFinder
from labeling.models import Image, Side, Slot
from labeling.queue.slots import Choice

# A class with few labels is seldom suggested, so the look-alikes of its last few are leads too.
EXAMPLES = 3
# A sure near copy of an earlier pick is as good as another image with this chance.
COPY_WORTH = 0.2


def choose(situation: Situation) -> list[Choice]:
    project, head = situation.project, situation.head
    finder = ClassFinder(project)
    label = finder.final(finder.find(project.sought))
    if not label.in_use:
        return balanced.choose(situation)
    examples = [pk for pk, key in situation.labels.items() if key == label.key]
    survey = Survey(situation, situation.suggested(label, LEADS) + _like(situation, examples))
    if not survey.ids:
        return []
    picker = survey.picker()
    if head and survey.judgement and label.key in head.classes:
        scores = survey.judgement.chances[:, head.classes.index(label.key)]
    elif examples:
        scores = survey.like(examples)
    else:
        # With no example to go by, it must be unlike everything that has been seen.
        return [Choice(survey.ids[picker.unusual()], Slot.Reason.UNUSUAL) for _ in survey.turns]
    rows = (picker.best(scores, copy_worth=COPY_WORTH) for _ in survey.turns)
    return [Choice(survey.ids[row], Slot.Reason.SOUGHT) for row in rows if row is not None]


def _like(situation: Situation, examples: list[int]) -> list[int]:
    project = situation.project
    among = project.images.filter(side=Side.TRAIN, state=Image.State.OPEN)
    near = (similar.nearest(project, pk, among, LEADS // EXAMPLES) for pk in examples[-EXAMPLES:])
    return situation.waiting([pk for places in near for _distance, pk in places])
