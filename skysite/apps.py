from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from skysite.postgresql import configure_planner


class SkysiteConfig(AppConfig):
    name = "skysite"

    def ready(self) -> None:
        import_module("skysite.celery")
        connection_created.connect(configure_planner)
