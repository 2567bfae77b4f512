"""The table of job kinds. Each app adds its own when it starts."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


class Queue(StrEnum):
    QUICK = "quick"
    BULK = "bulk"
    TRAINING = "training"


@dataclass(frozen=True)
class JobKind:
    key: str
    title: StrOrPromise
    queue: Queue
    # Functions are named by dotted path, so that only workers import what they need.
    work: str
    # The job runs whenever one of these topics has changed since it last began.
    follows: tuple[str, ...] = ()
    # For work on a whole project that nobody waits for. Only the sweep starts it, after a rest.
    unhurried: bool = False
    # Of the topics that it follows, those that start an unhurried job at once all the same.
    hurried_by: tuple[str, ...] = ()
    # It runs only while there is no other work in its queue, or in the bulk one.
    idle: bool = False
    # What a free bulk worker does to help with the running job, when that invites it.
    helper: str = ""
    # Gives the ids of the projects for which the clock says that it is time.
    due: str = ""
    # Called once when a worker starts, to load what the first job would wait for.
    warm_up: str = ""

    def hurries_after(self, topic: str) -> bool:
        return topic in (self.hurried_by if self.unhurried else self.follows)


KINDS: dict[str, JobKind] = {}


def register(kind: JobKind) -> None:
    KINDS[kind.key] = kind
