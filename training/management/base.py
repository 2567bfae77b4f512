"""What the commands that make or bring a model share."""

from django.http import Http404

from inference import registry
from inference.apps import EMBED
from inference.models import ModelVersion, Outfit
from labeling.errors import RefusedError
from labeling.management.base import SkysiteCommand, run_with_bar
from labeling.models import Project
from training.apps import REFIT, UPGRADE
from training.status import has_two_classes, list_activation_warnings, what_is_missing


def find_model(project: Project, name: str | None) -> ModelVersion:
    """Return the model with this number, the live one, or for None the active one."""
    try:
        return registry.find(project, name)
    except Http404 as error:
        raise RefusedError(str(error)) from error


class ModelCommand(SkysiteCommand):
    def fit_live(self, project: Project) -> ModelVersion:
        if not has_two_classes(project):
            raise RefusedError(f"There is too little to learn from. {what_is_missing(project)}")
        if (outfit := Outfit.of(project)).pinned not in ("", outfit.in_use):
            try:
                run_with_bar(project, UPGRADE)
            except RefusedError as error:
                self.say(f"The model stays on the {outfit.in_use} backbone. {error}")
        for kind in (EMBED, REFIT):
            run_with_bar(project, kind)
        return registry.usable(project, registry.live(project))

    def report_activation(self, project: Project) -> None:
        """Say which model is active now, and which automatic labels that may withdraw."""
        active = registry.find(project, None)
        self.say("\n".join([f"In charge: {active}.", *list_activation_warnings(active)]))

    def catch_up(self, project: Project) -> None:
        """So that a new model meets a live model that knows the same labels."""
        try:
            self.fit_live(project)
        except RefusedError as error:
            self.say(f"There is no up-to-date live model to compare it with. {error}")
