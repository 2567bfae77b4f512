"""Starting and ending alerts. Each look works from the database alone, so any can be missed."""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from labeling.classes import ClassFinder
from labeling.models import Alert, AlertRule, Source
from labeling.stations.alerts.notifications import end_alert, queue_start
from labeling.stations.frames import ALWAYS_GAP, By, Frame, by_volume, frames_of, spans_of, timed
from labeling.stations.now import AHEAD, PACE_FRAMES, is_misdated, latest, overdue_after

Kind, EndReason = AlertRule.Kind, Alert.EndReason
# A frame that is older than this is history, and starts nothing.
RECENT = timedelta(hours=1)
# What held this long before a rule was made still counts for it.
BEFORE_RULE = timedelta(minutes=15)
MOST_FRAMES = 1000
# After downtime, the watchers get this long to show that their sources weren't silent.
GRACE = timedelta(minutes=1)


class Sentry:
    def __init__(self, grace: timedelta = GRACE) -> None:
        self._trusts_silence_at = timezone.now() + grace

    def look(self) -> None:
        by_project = defaultdict(list)
        for rule in AlertRule.objects.filter(project__deleted=False):
            by_project[rule.project_id].append(rule)
        for source in Source.objects.filter(project__in=by_project).select_related("project"):
            rules = [
                each
                for each in by_project[source.project_id]
                if each.source_id in (None, source.pk)
            ]
            recent = timed(source).filter(time__gte=timezone.now() - RECENT)[:MOST_FRAMES].count()
            frames = (
                latest(source, recent + 2 * max(each.frames for each in rules))
                if rules and recent
                else []
            )
            frames = [each for each in frames if not is_misdated(each)]
            caught_up = timezone.now() >= self._trusts_silence_at
            for rule in rules:
                if rule.kind == Kind.SILENT:
                    if caught_up:
                        _follow_silence(rule, source)
                elif not (alert := _behind(rule, source)):
                    _follow_frames(rule, source, frames)
                elif caught_up:
                    _catch_up(alert, rule, source)
                    _follow_frames(rule, source, frames)


def _last(rule: AlertRule, source: Source) -> Alert | None:
    return rule.alerts.filter(source=source).order_by("pk").last()


def _follow_silence(rule: AlertRule, source: Source) -> None:
    last, now = _last(rule, source), timezone.now()
    if last and not last.ended_at:
        _end_silence(last, rule, source)
    elif source.live_since:
        newest = timed(source).filter(time__lte=now + AHEAD).values_list("time", flat=True).last()
        since = max(newest or source.live_since, source.live_since)
        # A slow camera isn't silent between its frames.
        if now - since > timedelta(minutes=rule.minutes) and now - since > (
            overdue_after(latest(source, PACE_FRAMES)) or timedelta()
        ):
            _start(rule, source, last, since, now)


def _end_silence(alert: Alert, rule: AlertRule, source: Source) -> None:
    """End the silence `alert` if a new frame has arrived, or if `source` is no longer live."""
    now = timezone.now()
    earliest = max(alert.started_at, now - timedelta(minutes=rule.minutes))
    frames = timed(source).filter(time__gt=earliest, time__lte=now + AHEAD)
    # A frame that arrived with a future timestamp isn't new when the clock reaches that time.
    frames = frames.exclude(created_at__lt=alert.decided_at, time__gt=F("created_at") + AHEAD)
    if newest := frames.values_list("time", flat=True).last():
        _end(alert, rule, EndReason.RECOVERED, min(newest, now), now)
    elif not source.live_since:
        _end(alert, rule, EndReason.NOT_LIVE, now, now)


def matches_latest_frame(rule: AlertRule, source: Source) -> bool:
    """Return whether the newest frame with a known result satisfies the condition of `rule`."""
    results = map(_test(rule, source), reversed(latest(source, PACE_FRAMES)))
    return next((result for result in results if result is not None), False)


def _test(rule: AlertRule, source: Source) -> Callable[[Frame], bool | None]:
    """Whether a frame is what the rule looks for. None where that isn't known."""
    if rule.kind == Kind.UNFAMILIAR:
        return lambda frame: None if frame.by in (By.NOBODY, By.UNUSABLE) else frame.by == By.GUESS
    finder = ClassFinder(source.project)
    wanted = {finder.final(finder.find(key)) for key in rule.classes}
    return lambda frame: (
        finder.final(finder.with_id(frame.label)) in wanted if frame.is_sure(source) else None
    )


def _behind(rule: AlertRule, source: Source) -> Alert | None:
    """The open alert, if frames since its last decision have become history."""
    last = _last(rule, source)
    return (
        last
        if last and not last.ended_at and last.decided_at < timezone.now() - 2 * RECENT
        else None
    )


def _catch_up(alert: Alert, rule: AlertRule, source: Source) -> None:
    """End an alert where history did: while nobody was looking, or at a long silence."""
    now = timezone.now()
    images = timed(source).filter(time__gt=alert.decided_at, time__lte=now)
    frames = by_volume(source, frames_of(images[:MOST_FRAMES]))
    test, heard, next_time = _test(rule, source), alert.decided_at, now
    longest = timedelta(seconds=ALWAYS_GAP)
    run: list[Frame] = []
    for frame in frames:
        if frame.time - heard > longest or len(run) >= rule.frames or frame.time > now - RECENT:
            next_time = frame.time
            break
        heard, holds = frame.time, test(frame)
        run = run if holds is None else [] if holds else [*run, frame]
        alert.decided_at = alert.decided_at if run else heard
    else:
        next_time = images.filter(time__gt=heard).values_list("time", flat=True).first() or now
    if len(run) >= rule.frames or next_time - heard > longest:
        reason = EndReason.RECOVERED if len(run) >= rule.frames else EndReason.NO_FRAMES
        _end(alert, rule, reason, run[0].time if run else heard, heard)
    else:
        Alert.objects.filter(pk=alert.pk, ended_at=None).update(decided_at=alert.decided_at)


def _follow_frames(rule: AlertRule, source: Source, frames: list[Frame]) -> None:
    if not frames:
        return
    last, test = _last(rule, source), _test(rule, source)
    earliest = max(timezone.now() - RECENT, rule.created_at - BEFORE_RULE)
    run: list[Frame] = []
    for frame, gap_follows in zip(frames, spans_of(frames)[1], strict=True):
        ongoing, holds = last if last and not last.ended_at else None, test(frame)
        if holds is not None and not (last and frame.time <= last.decided_at):
            run = [*run, frame] if holds != bool(ongoing) else []
            if len(run) >= rule.frames and frame.time >= earliest:
                if ongoing:
                    _end(ongoing, rule, EndReason.RECOVERED, run[0].time, frame.time)
                elif not (last := _start(rule, source, last, run[0].time, frame.time)):
                    return
                run = []
        run = [] if gap_follows else run


@transaction.atomic
def _start(
    rule: AlertRule, source: Source, last: Alert | None, since: datetime, decided_at: datetime
) -> Alert | None:
    """Start an alert. Return None if another scheduler came first, or `rule` is out of date."""
    source.project.lock()
    if _last(rule, source) != last or not (current_rule := _reload_if_unchanged(rule)):
        return None
    alert = rule.alerts.create(
        source=source, kind=rule.kind, classes=rule.classes, started_at=since, decided_at=decided_at
    )
    queue_start(alert, current_rule)
    return alert


@transaction.atomic
def _end(
    alert: Alert, rule: AlertRule, reason: Alert.EndReason, ended_at: datetime, decided_at: datetime
) -> None:
    rule.project.lock()
    if _reload_if_unchanged(rule):
        end_alert(alert, reason, ended_at=ended_at, decided_at=decided_at)


def _reload_if_unchanged(rule: AlertRule) -> AlertRule | None:
    """Return the stored `rule`, or None if it was removed or its condition changed meanwhile."""
    stored = AlertRule.objects.filter(pk=rule.pk, kind=rule.kind, source=rule.source_id).first()
    return stored if stored and stored.classes == rule.classes else None
