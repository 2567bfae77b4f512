"""The ways to order the training side's queue. Each gives the images that go to its head."""

from collections.abc import Callable

from inference.strategies import balanced, more_of, newest
from inference.strategies.survey import Situation
from labeling.models import Strategy
from labeling.queue.slots import Choice

STRATEGIES: dict[str, Callable[[Situation], list[Choice]]] = {
    Strategy.BALANCED: balanced.choose,
    Strategy.MORE_OF: more_of.choose,
    Strategy.NEWEST: newest.choose,
    # Behind its head, the queue is in random order already.
    Strategy.RANDOM: lambda situation: [],
}
