"""Putting a model in charge of pre-labelling, and taking that back."""

from collections.abc import Collection

from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from inference import registry
from inference.apps import CHARGE, MODEL
from inference.models import Appointment, ModelVersion
from labeling.errors import RefusedError
from labeling.jobs import revisions
from labeling.models import Project, Source

Reason = Appointment.Reason


@transaction.atomic
def appoint(*, version: ModelVersion, reason: str, by: User | None = None) -> None:
    """A live version stands for the live model, whichever version of it is the newest."""
    project = version.project
    project.lock()
    if not version.is_live and not registry.trained(project).filter(pk=version.pk, works=True):
        raise RefusedError(_("That model is deleted, or hasn't yet been shown to work."))
    if not can_serve(version):
        raise RefusedError(_("That model knows fewer than two of the classes that are in use."))
    before = registry.in_charge(project)
    project.appointments.create(version=None if version.is_live else version, reason=reason, by=by)
    if registry.in_charge(project) != before:
        for topic in (CHARGE, MODEL):
            revisions.announce(project, topic)


def can_serve(version: ModelVersion) -> bool:
    return len(registry.classes_in_use(version)) >= 2


def find_reframed_sources(version: ModelVersion) -> list[Source]:
    """Return the sources whose region isn't the one under which the model learnt them."""
    sources = version.project.sources.filter(pk__in=list(map(int, version.regions)))
    return [each for each in sources if each.region != version.regions[str(each.pk)]]


def describe_reframing(version: ModelVersion) -> str:
    """Return a warning if a source's region has changed since the model was trained, or ""."""
    message = _(
        "It was trained when these sources had other regions: %(names)s. "
        "Train it again before you rely on it."
    )
    names = ", ".join(each.name for each in find_reframed_sources(version))
    return message % {"names": names} if names else ""


@transaction.atomic
def hand_over_if_reframed(project: Project, source_ids: Collection[int]) -> None:
    """Activate the live model, if the active one learnt these sources under other regions."""
    project.lock()
    active, live = registry.in_charge(project), registry.live(project)
    if not (active and live and can_serve(live)):
        return
    if any(source.pk in source_ids for source in find_reframed_sources(active)):
        appoint(version=live, reason=Reason.REGION)


def history(project: Project) -> QuerySet[Appointment]:
    appointments = project.appointments.select_related("version", "by")
    return appointments.defer("version__trained_on", "version__seen")


def previous(project: Project) -> ModelVersion | None:
    """The last model in charge before this one that is still there."""
    now, present = (
        registry.in_charge(project),
        {each.pk: each for each in registry.trained(project)},
    )
    live = registry.live(project)
    # Every project begins with the live model.
    for pk in [*project.appointments.values_list("version", flat=True), None]:
        if (version := present.get(pk) if pk else live) and version != now and can_serve(version):
            return version
    return None


@transaction.atomic
def roll_back(*, project: Project, by: User | None) -> ModelVersion:
    project.lock()
    version = previous(project)
    if version is None:
        raise RefusedError(_("No other model has been in charge."))
    appoint(version=version, reason=Reason.ROLLED_BACK, by=by)
    return version


def delete(*, version: ModelVersion) -> None:
    """Free its disk space. Its row stays, so that its number never means another model."""
    project = version.project
    with transaction.atomic():
        project.lock()
        if version.is_live or version == registry.in_charge(project):
            raise RefusedError(_("The live model and the model in charge can't be deleted."))
        project.model_versions.filter(pk=version.pk).update(file="", trained_on=b"", seen=[])
    for name in (version.file, version.onnx_file):
        default_storage.delete(name)
