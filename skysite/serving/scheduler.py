"""What a site does by the clock: the sweep, watching folders, and alerts."""

import threading

from labeling.jobs.presence import present
from labeling.jobs.repeating import repeat, repeat_in_thread
from labeling.jobs.sweep import sweep
from labeling.models import Worker
from labeling.stations.alerts.deliveries import deliver_due
from labeling.stations.alerts.episodes import Sentry
from labeling.stations.live.watching import Watchers

SWEEP_SECONDS = 5


def run_until(stop: threading.Event) -> None:
    watchers = Watchers()
    repeat_in_thread("Starting watchers", watchers.follow_settings, 1, stop)
    repeat_in_thread("Looking for alerts", Sentry().look, 2, stop)
    repeat_in_thread("Sending alerts", deliver_due, 1, stop)
    with present(Worker.SCHEDULER):
        repeat("The sweep", sweep, SWEEP_SECONDS, stop)
    watchers.stop()
