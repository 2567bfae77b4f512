import getpass
import sys
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction

from labeling.errors import RefusedError
from labeling.management.base import SkysiteCommand, find_project
from labeling.models import Role
from skysite.accounts.people import set_member_role
from skysite.accounts.tokens import create_token, revoke_all_tokens
from skysite.operations import actions


class Command(SkysiteCommand):
    help = "Create an account. For one that exists: add a role, set a password or make a token."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="a site admin runs every project")
        parser.add_argument("--project")
        parser.add_argument("--role", choices=Role.values, help="in that project (annotator)")
        parser.add_argument("--password-stdin", action="store_true", help="read it from stdin")
        parser.add_argument("--token", action="store_true", help="print an API token")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["role"] and not options["project"]:
            raise RefusedError("--role needs --project.")
        project = find_project(options["project"]) if options["project"] else None
        name = User.normalize_username(options["name"])
        user = User.objects.filter(username__iexact=name).first() or User(username=name)
        created = user.pk is None
        changes = ("admin", "project", "password_stdin", "token")
        if not created and not any(options[change] for change in changes):
            raise RefusedError(f"{user} exists already. --password-stdin sets a new password.")
        is_reset = False
        try:
            user.clean_fields(exclude=["password"])
            if options["password_stdin"] or (created and not options["token"]):
                password = _read_password(from_stdin=options["password_stdin"])
                validate_password(password, user)
                had_password = not created and user.has_usable_password()
                is_reset = had_password and not user.check_password(password)
                user.set_password(password)
            elif created:
                user.set_unusable_password()
        except ValidationError as error:
            raise RefusedError(" ".join(error.messages)) from error
        with transaction.atomic():
            user.is_superuser |= options["admin"]
            user.save()
            if project:
                role = Role(options["role"] or Role.ANNOTATOR)
                set_member_role(project=project, user=user, role=role)
            revoked_count = revoke_all_tokens(user) if is_reset else 0
            token = create_token(user) if options["token"] else None
            asked = {
                name: options[name] for name in ("name", "admin", "role", "token") if options[name]
            }
            actions.note("adduser", project=project.slug if project else "", details=asked)
        self.say(f"{'Created' if created else 'Updated'} {user}.")
        if revoked_count:
            self.say(f"API tokens revoked by the password reset: {revoked_count}.")
        if token:
            self.stdout.write(token)


def _read_password(*, from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise RefusedError("There is no terminal to ask on. Use --password-stdin or --token.")
    password = getpass.getpass()
    if password != getpass.getpass("Again: "):
        raise RefusedError("The passwords differ.")
    return password
