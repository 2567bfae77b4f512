"""What a person may see of an image, so that their own answer stays independent."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now

from labeling import roles
from labeling.models import Annotation, Image, Loan, Project, Role, Side, Slot, Verdict

Origin = Annotation.Origin
EVERY, NONE = Q(pk__isnull=False), Q(pk__isnull=True)
SETTLED = Q(state__in=Image.SETTLED)


def free_slot() -> Q:
    return Q(expires_at=None) | Q(expires_at__lte=Now())


# Building this expression takes longer than the database needs to run it.
@lru_cache(maxsize=256)
def answered_by(user: User, image_field: str = "image") -> Exists:
    """A filter for rows whose image the person has answered or skipped, and not had sent back."""
    standing = Annotation.objects.standing()
    sent_back = standing.filter(
        image=OuterRef("image"), kind=Annotation.Kind.RETURN, pk__gt=OuterRef("pk")
    )
    theirs = standing.filter(image=OuterRef(image_field), user=user, origin=Origin.PERSON)
    return Exists(theirs.filter(~Exists(sent_back)))


@dataclass(frozen=True)
class Viewer:
    """A member of a project. Each method gives a filter for images."""

    project: Project
    user: User
    role: Role
    # They are deciding as a reviewer, and not giving an opinion of their own.
    judging: bool = False
    # All of the project that the filters depend on. Equal viewers share their compiled queries.
    _settings: tuple[bool, bool] = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_settings", (self.project.blind, bool(self.project.check_rate)))

    @property
    def reviews(self) -> bool:
        return self.role.covers(Role.REVIEWER)

    def labelling(self) -> Viewer:
        """In the queue, a reviewer is shown no more than anyone else."""
        return replace(self, role=Role.ANNOTATOR)

    def judge(self) -> Viewer:
        roles.require(self.role, Role.REVIEWER)
        return replace(self, judging=True)

    def may_be_asked(self) -> Q:
        queued = Exists(Slot.objects.filter(image=OuterRef("pk")))
        return Q(queued) & ~Q(answered_by(self.user, "pk")) | self._lent_as_check()

    def sees_labels(self) -> Q:
        """An annotator sees others' answers only once nothing that they say can depend on them."""
        return EVERY if self.reviews else SETTLED & ~self._fit_for_check()

    def sees_hints(self) -> Q:
        """Hints are the suggestion, look-alikes and neighbours' labels.

        A wrong suggestion drags people with it, so there are none for a test image, and of any
        other image's opinions only the first is given with them.
        """
        training = Q(side=Side.TRAIN)
        if self.judging:
            return training
        after_the_fact = SETTLED & self.sees_labels() & ~self._lent_as_check()
        if self.project.blind:
            return training & after_the_fact
        later = Slot.objects.filter(image=OuterRef("image"), first=False)
        # Where it is the only opinion wanted, it does no harm that someone else holds it.
        within_reach = ~Q(Exists(later)) | free_slot() & ~Q(Exists(later.filter(holder=self.user)))
        first = Slot.objects.filter(
            Q(holder=self.user) | within_reach, image=OuterRef("pk"), first=True
        )
        return training & (after_the_fact | Q(Exists(first)))

    def _fit_for_check(self) -> Q:
        if not self.project.check_rate:
            return NONE
        met = Annotation.objects.filter(image=OuterRef("image"), user=self.user)
        reviewed = Verdict.objects.filter(
            ~Exists(met.exclude(origin=Origin.CHECK)),
            image=OuterRef("pk"),
            basis=Verdict.Basis.REVIEWED,
            image__pin=None,
        )
        return Q(Exists(reviewed))

    def _lent_as_check(self) -> Q:
        if not self.project.check_rate:
            return NONE
        lent = Loan.objects.filter(holder=self.user, purpose=Loan.Purpose.CHECK)
        return Q(Exists(lent.filter(image=OuterRef("pk"))))
