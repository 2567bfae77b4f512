"""The Celery tasks. Each is given only a job's id."""

from celery import shared_task
from django.db import close_old_connections

from labeling.jobs.dispatch import HELP_TASK, TASK
from labeling.jobs.runner import execute, help_with


@shared_task(name=TASK)
def run_job(job_id: int) -> None:
    close_old_connections()
    execute(job_id)


@shared_task(name=HELP_TASK)
def help_with_job(job_id: int) -> None:
    close_old_connections()
    help_with(job_id)
