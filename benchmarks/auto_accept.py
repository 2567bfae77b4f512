"""Auto-accept's promise, in seeded simulations on images that come in groups of near copies."""

from dataclasses import dataclass
from statistics import mean

import numpy as np
from scipy.special import softmax

from inference.head import Floats
from training.auto import thresholds
from training.auto.thresholds import Evidence, Integers, Promise

RUNS = 200
PRECISION = 0.95
BURIED = 0.2
POOL_GROUPS = 3000


@dataclass(frozen=True)
class World:
    name: str
    # How far apart the classes lie, in units of the noise.
    separation: float
    test_groups: int = 600
    priors: tuple[float, ...] = (0.5, 0.3, 0.2)
    # The model's logits are the true ones times this.
    boldness: float = 1
    # The share of groups that are long runs of frames, all of which the model gets wrong.
    fogged: float = 0


WORLDS = [
    World("A good model", 3.0),
    World("A good model, overconfident", 3.0, boldness=2),
    World("A good model, underconfident", 3.0, boldness=0.6),
    World("A good model, 300 test groups", 3.0, test_groups=300),
    World("A good model, blind to rare long runs", 3.0, test_groups=300, fogged=0.005),
    World("A middling model", 2.2),
    World("A middling model, overconfident", 2.2, boldness=2),
    World("A poor model, overconfident", 1.2, boldness=4),
    World("2% abnormal, a good model", 3.5, test_groups=1500, priors=(0.98, 0.02)),
    World("2% abnormal, always “normal”", 0.0, test_groups=1500, priors=(0.98, 0.02)),
]


@dataclass(frozen=True)
class Outcome:
    missed: bool
    missed_in_a_class: bool
    settled: int
    # What thresholds chosen with knowledge of every label would have settled.
    possible: int


def draw(world: World, groups: int, rng: np.random.Generator) -> tuple[Floats, Integers, Integers]:
    """Probabilities, true classes and groups. Near copies mostly fail together."""
    count = len(world.priors)
    truth = rng.choice(count, groups, p=world.priors)
    scenes = world.separation * np.eye(count)[truth] + rng.normal(size=(groups, count))
    fogged = rng.random(groups) < world.fogged
    truth[fogged] = (truth[fogged] + 1) % count
    members = np.repeat(np.arange(groups), np.where(fogged, 100, rng.geometric(0.25, groups)))
    seen = scenes[members] + 0.1 * rng.normal(size=(len(members), count))
    logits = world.separation * seen + np.log(world.priors)
    return softmax(world.boldness * logits, axis=1), truth[members], members


def best_possible(pool: Floats, truth: Integers, column: int) -> int:
    rows = np.flatnonzero(pool.argmax(axis=1) == column)
    ranked = truth[rows[np.argsort(-pool[rows, column])]]
    fine = np.cumsum(ranked == column) >= PRECISION * np.arange(1, len(rows) + 1)
    for other in set(range(pool.shape[1])) - {column}:
        fine &= np.cumsum(ranked == other) <= BURIED * np.sum(truth == other)
    return int(np.flatnonzero(fine).max(initial=-1)) + 1


def simulate(world: World, seed: int) -> Outcome:
    rng = np.random.default_rng(seed)
    every, every_truth, pool_groups = draw(world, POOL_GROUPS, rng)
    chances, truth, groups = draw(world, world.test_groups, rng)
    evidence = Evidence(chances, truth, np.diff(groups, prepend=-1) > 0)
    fits = np.bincount(pool_groups) <= thresholds.largest_group(np.bincount(groups).tolist())
    pool, pool_truth = every[fits[pool_groups]], every_truth[fits[pool_groups]]
    columns = range(len(world.priors))
    promise = Promise(PRECISION, BURIED, tuple(columns))
    right = []
    for column in columns:
        sequence = thresholds.plan(pool, column, promise, world.test_groups)
        threshold = thresholds.search(evidence, column, promise, sequence).threshold
        if threshold is not None:
            right.append(pool_truth[thresholds.accepted(pool, column, threshold)] == column)
    return Outcome(
        missed=bool(right) and np.concatenate(right).mean() < PRECISION,
        missed_in_a_class=any(each.mean() < PRECISION for each in right),
        settled=sum(map(len, right)),
        possible=sum(
            max(best_possible(every, every_truth, column), best_possible(pool, pool_truth, column))
            for column in columns
        ),
    )


def main() -> None:
    print("| World | Runs that miss | Runs in which a class misses | Settled, of the possible |")
    print("|---|---|---|---|")
    for world in WORLDS:
        runs = [simulate(world, seed) for seed in range(RUNS)]
        missed = sum(run.missed for run in runs), sum(run.missed_in_a_class for run in runs)
        share = mean(run.settled for run in runs) / max(1, mean(run.possible for run in runs))
        print(f"| {world.name} | {missed[0]} | {missed[1]} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    main()
