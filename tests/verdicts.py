from labeling.models import Verdict


def verdict(image):
    """(class, basis, blind) or, where there is no verdict, the image's state."""
    image.refresh_from_db()
    found = Verdict.objects.filter(image=image).values_list("label__key", "basis", "blind").first()
    return found or image.state


def labels(project):
    return dict(project.verdicts.values_list("image__path", "label__key"))
