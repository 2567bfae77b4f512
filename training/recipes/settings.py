"""How a recipe declares its settings. The form, the API and the command all read this."""

from dataclasses import dataclass, field
from typing import Any

TIMM_NAME = r"(timm/)?[A-Za-z0-9][A-Za-z0-9_.-]{0,90}"


def gettext_noop(text: str) -> str:
    """Marks a text for translation, as Django's does. Recipes also run where there is no Django."""
    return text


@dataclass(frozen=True)
class Rule:
    title: str
    # The value is our choice, since the paper gives none or there is no paper.
    ours: bool = False
    within: tuple[float, float] | None = None
    choices: tuple[str, ...] = ()
    pattern: str = ""


def setting[T](default: T, title: str, **rule: Any) -> T:
    return field(default=default, metadata={"rule": Rule(title, **rule)})


@dataclass(frozen=True)
class Settings:
    seed: int = setting(0, gettext_noop("Seed"), within=(0, 2**31 - 1), ours=True)


def epochs(default: int, *, ours: bool = False) -> int:
    return setting(default, gettext_noop("Epochs"), within=(1, 10_000), ours=ours)


def batch_size(default: int, *, ours: bool = False) -> int:
    return setting(default, gettext_noop("Batch size"), within=(2, 4096), ours=ours)


def learning_rate(default: float, *, ours: bool = False) -> float:
    return setting(default, gettext_noop("Learning rate"), within=(1e-7, 1), ours=ours)


def weight_decay(default: float) -> float:
    return setting(default, gettext_noop("Weight decay"), within=(0, 1), ours=True)


def patience(default: int) -> int:
    title = gettext_noop("Stop after this many epochs without gain (0 for never)")
    return setting(default, title, within=(0, 10_000), ours=True)


def side(default: int, *, least: int, most: int = 1024) -> int:
    return setting(default, gettext_noop("Input size in pixels"), within=(least, most), ours=True)


def hidden(default: int) -> int:
    return setting(default, gettext_noop("Hidden units"), within=(2, 1024), ours=True)


def dropout(default: float) -> float:
    return setting(default, gettext_noop("Dropout"), within=(0, 0.9), ours=True)


def augment() -> bool:
    return setting(True, gettext_noop("Augment the training images"))
