"""What to tell an admin about a class that hasn't passed for want of test labels."""

from django.utils.translation import gettext as _

from training.judging.assessment import estimate_missing_days
from training.models import AcceptedClass


def describe_missing_evidence(row: AcceptedClass) -> str:
    """Return whether more labels on the present images would do, or only more images would."""
    if not row.more:
        return ""
    acceptance = row.acceptance
    facts = {"count": f"{row.more:,}", "available": f"{acceptance.unlabelled_units or 0:,}"}
    has_enough = acceptance.unlabelled_units is None or row.more <= acceptance.unlabelled_units
    if not acceptance.counts_days:
        if has_enough:
            return _("About %(count)s more test labels are needed.") % facts
        message = _(
            "About %(count)s more test labels are needed, and the test images can give only "
            "%(available)s. Add more images."
        )
        return message % facts
    if has_enough:
        return _("Label a test image on each of about %(count)s more days.") % facts
    day_count = estimate_missing_days(acceptance.project, acceptance.test_labels + row.more)
    message = _(
        "About %(count)s more test days are needed. More labels on the same days won't help: "
        "add images from about %(days)s more days."
    )
    return message % (facts | {"days": f"{day_count:,}"})
