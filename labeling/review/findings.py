"""The one function that turns an image's annotations into its state and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from labeling.classes import ClassFinder
from labeling.models import Annotation, Flag, Image, LabelClass, Verdict

Kind, Origin, State, Basis = Annotation.Kind, Annotation.Origin, Image.State, Verdict.Basis


@dataclass(frozen=True)
class Finding:
    state: Image.State
    label_id: int | None = None
    basis: Verdict.Basis | None = None
    blind: bool = False
    # Why a reviewer is needed.
    dispute: Flag.Reason | None = None
    # How many more opinions it needs.
    wanted: int = 0
    # Who has answered or skipped it, and who still owes an answer that was sent back.
    answered: frozenset[int | None] = frozenset()
    owing: tuple[int | None, ...] = ()


def derive(annotations: Sequence[Annotation], finder: ClassFinder, opinions: int) -> Finding:
    """Judge one image's standing annotations, oldest first."""
    latest, returned_to = _latest(annotations)
    answered = frozenset(each.user_id for each in latest)
    answers = [each for each in latest if each.kind != Kind.SKIP]
    people = [each for each in answers if each.origin == Origin.PERSON]
    # People who were shown one suggestion may all have followed it, so they count once.
    own_minds = [each for each in people if not each.informed]
    unaided = sum(each.shown_label_id is None for each in own_minds)
    independent = max(min(len(own_minds), unaided + 1), bool(people))
    wanted = max(opinions, len(returned_to or ())) - independent
    owing = tuple(user for user in returned_to or () if user not in answered)
    if not answers:
        state = (
            State.RETURNED if returned_to is not None else State.SKIPPED if latest else State.OPEN
        )
        return Finding(state, wanted=wanted, answered=answered, owing=owing)

    if reviews := [each for each in answers if each.origin == Origin.REVIEW]:
        return _judge(reviews[-1:], answers, Basis.REVIEWED, finder)
    if any(each.kind == Kind.ASK for each in answers):
        return Finding(State.REVIEW, dispute=Flag.Reason.ASKED)
    given = [each for each in answers if each.origin != Origin.AUTO]
    if not given:
        return replace(_judge(answers[-1:], [], Basis.AUTO, finder), blind=False)
    brought = Basis.GAUGE if any(each.origin == Origin.GAUGE for each in given) else Basis.IMPORTED
    basis = (brought, Basis.SINGLE, Basis.CONSENSUS)[min(independent, 2)]
    finding = _judge(given, given, basis, finder)
    if wanted <= 0 or len(people) < len(given):
        return finding
    # In a small team, nobody may be left to give the missing opinion.
    stalled = len(latest) - len(answers) + len(people) > independent
    # The label so far stands meanwhile, so that the model can learn from it.
    return replace(
        finding,
        state=State.PARTIAL,
        dispute=finding.dispute or (Flag.Reason.STALLED if stalled else None),
        wanted=wanted,
        answered=answered,
        owing=owing,
    )


def _judge(
    deciding: list[Annotation], answers: list[Annotation], basis: Verdict.Basis, finder: ClassFinder
) -> Finding:
    def class_of(answer: Annotation) -> LabelClass | None:
        return finder.final(finder.with_id(answer.label_id)) if answer.label_id else None

    label = class_of(deciding[0])
    if any(class_of(each) != label for each in deciding):
        return Finding(State.REVIEW, dispute=Flag.Reason.DISAGREE)
    if label is None:
        return Finding(State.UNUSABLE)
    if label.retired_at and deciding[0].created_at > label.retired_at:
        # A page that was open or offline still offered the class.
        return Finding(State.REVIEW, dispute=Flag.Reason.RETIRED)
    blind = any(class_of(each) == label and each.blind for each in answers)
    return Finding(State.LABELLED, label.pk, basis, blind)


def _latest(annotations: Sequence[Annotation]) -> tuple[list[Annotation], list[int | None] | None]:
    """The answers that still count and, if the image was sent back, whose it set aside."""
    latest: list[Annotation] = []
    returned_to = None
    for new in annotations:
        if new.kind == Kind.RETURN:
            gave = [old for old in latest if old.origin == Origin.PERSON and old.kind != Kind.SKIP]
            latest, returned_to = [], [old.user_id for old in gave] or returned_to or []
        elif _has_a_say(new):
            latest = [*(old for old in latest if not _replaces(new, old)), new]
    return latest, returned_to


def _has_a_say(answer: Annotation) -> bool:
    left_for_later = (answer.origin, answer.kind) == (Origin.REVIEW, Kind.SKIP)
    return (
        answer.origin not in (Origin.CHECK, Origin.PRACTICE, Origin.PREDICTION)
        and not left_for_later
    )


def _replaces(new: Annotation, old: Annotation) -> bool:
    """A person's answer replaces their own earlier one."""
    own = (old.user_id, old.origin) == (new.user_id, new.origin)
    return own and new.user_id is not None and new.kind != Kind.SKIP
