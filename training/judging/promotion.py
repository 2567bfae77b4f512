"""Which model earns the charge of pre-labelling."""

from dataclasses import asdict, dataclass

from django.db import transaction
from django.utils.translation import gettext as _

from inference import charge, registry
from inference.charge import Reason
from inference.models import LIVE, ModelVersion, Outfit
from labeling.models import Project
from labeling.review import collisions
from training.judging.bench import Bench
from training.judging.scores import Duel
from training.models import Scorecard
from training.scoring_sets import ScoringSet

# A lead counts when luck would give it less often than this: at the first look, and at later ones,
# each of which gives luck another chance.
LUCK, LATER_LUCK = 0.05, 0.01
# With fewer groups, even winning on all of them could be luck, so it doesn't count as a look.
LEAST_GROUPS = 5
# A model that doesn't win on fewer groups than this tries again whenever they have doubled.
ENOUGH_GROUPS = 100


@dataclass(frozen=True)
class Challenge:
    won: bool
    # The address of the model that was in charge, and the fields of their `Duel`.
    against: str | None = None
    duel: dict[str, float] | None = None
    final: bool = True


def wins(duel: Duel | None, luck: float) -> bool:
    return duel is not None and duel.challenger > duel.holder and duel.luck < luck


def describe(card: Scorecard) -> str:
    """How the model fared against the one that was in charge."""
    if warning := charge.describe_reframing(card.version):
        return warning
    outcome = Challenge(**card.challenge) if card.challenge else None
    if outcome is None or outcome.against in (None, card.version.address):
        return ""
    if outcome.duel is None:
        sentences = [_("It shares no test labels with %(against)s, which was in charge.")]
    else:
        scored = _(
            "Its macro-F1 was %(challenger).3f, against %(holder).3f for %(against)s, "
            "which was in charge, on the same %(count)s test images."
        )
        if outcome.won:
            verdict = _("That is a clear lead (p = %(luck).3f).")
        elif outcome.duel["challenger"] > outcome.duel["holder"]:
            verdict = _("That lead could be luck (p = %(luck).2f).")
        else:
            verdict = _("That is no lead.")
        sentences = [scored, verdict]
    if not outcome.final:
        sentences.append(_("They are compared again as test labels arrive."))
    numbered = _("model %(number)s") % {"number": outcome.against}
    against = _("the live model") if outcome.against == LIVE else numbered
    return " ".join(sentences) % {"against": against, **(outcome.duel or {})}


def decide(project: Project, tests: ScoringSet) -> None:
    # An upgrade may change how models are scored, but only new labels change which is active.
    is_deferred = Outfit.of(project).compare_after_annotation == collisions.as_of(project)
    bench = Bench(project, tests)
    for version in registry.trained(project).filter(works=True).reverse():
        last = version.scorecard.challenge
        if last is None or not (last["final"] or is_deferred):
            _challenge(bench, version, last["duel"]["groups"] if last and last["duel"] else 0)
    live, holder = registry.live(project), registry.in_charge(project)
    appointment = project.appointments.first()
    if not (live and holder and appointment and charge.can_serve(live)) or holder == live:
        return
    if not charge.can_serve(holder):
        reason = Reason.ONLY
    elif not (appointment.overrides or is_deferred) and _displaces(
        bench.duel(live, holder), appointment.reason
    ):
        reason = Reason.BETTER
    else:
        return
    with transaction.atomic():
        project.lock()
        if project.appointments.first() == appointment:
            charge.appoint(version=live, reason=reason)


def _displaces(duel: Duel | None, reason: str) -> bool:
    """One in charge only for want of another has proved nothing, so any lead will do."""
    if reason == Reason.ONLY:
        return duel is not None and duel.groups >= LEAST_GROUPS and duel.challenger > duel.holder
    return wins(duel, LATER_LUCK)


def _challenge(bench: Bench, version: ModelVersion, groups_before: int) -> None:
    project = bench.project
    holder, appointment = registry.in_charge(project), project.appointments.first()
    duel = bench.duel(version, holder) if holder and holder != version else None
    looked = groups_before >= LEAST_GROUPS
    won = wins(duel, LATER_LUCK if looked else LUCK)
    run = project.runs.filter(version=version, promote=True).only("by").first()
    # An admin's word stands against the models that were there when it was given.
    overruled = not run and any(
        each.overrides for each in project.appointments.filter(created_at__gt=version.created_at)
    )
    is_reframed = holder is not None and bool(charge.find_reframed_sources(version))
    if overruled or is_reframed or not charge.can_serve(version):
        reason, final = None, True
    elif run:
        reason, final = Reason.CHOSEN, True
    elif holder == version or (looked and duel and duel.groups < 2 * groups_before):
        return
    elif holder is None:
        reason, final = Reason.ONLY, False
    else:
        reason = Reason.BETTER if won else None
        final = reason is not None or (duel is not None and duel.groups >= ENOUGH_GROUPS)
    against = holder.address if holder else None
    outcome = Challenge(won, against, asdict(duel) if duel else None, final)
    with transaction.atomic():
        project.lock()
        if project.appointments.first() != appointment:
            return
        if reason and registry.trained(project).filter(pk=version.pk).exists():
            charge.appoint(version=version, reason=reason, by=run.by if run else None)
        Scorecard.objects.filter(version=version).update(challenge=asdict(outcome))
