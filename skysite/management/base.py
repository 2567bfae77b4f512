"""What the commands that keep running share."""

from django.core import checks

from labeling.errors import RefusedError
from labeling.management.base import SkysiteCommand
from skysite.accounts.invitations import invite_first_admin, link_path
from skysite.checks import check_site


class ServiceCommand(SkysiteCommand):
    def check_settings(self) -> None:
        found = check_site()
        for each in found:
            if each.level < checks.ERROR:
                self.say(f"Warning: {each.msg} {each.hint}")
        if errors := [f"{each.msg} {each.hint}" for each in found if each.level >= checks.ERROR]:
            raise RefusedError("\n".join(errors))

    def announce_first_admin(self, address: str) -> None:
        if token := invite_first_admin():
            self.stdout.write(f"Create the first admin (works once): {address}{link_path(token)}")
        self.stdout.flush()
