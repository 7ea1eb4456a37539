"""From the probability of spam to a verdict."""

from dataclasses import dataclass

from fenlei.errors import InputError


@dataclass(frozen=True)
class Cutoffs:
    label: str = "spam"
    spam: float = 0.95
    ham: float = 0.2

    def __post_init__(self) -> None:
        if not 0 <= self.ham <= self.spam <= 1:
            raise InputError("The cut-offs must lie from 0 to 1, with --ham-cutoff no higher than --spam-cutoff.")

    def verdict(self, probability: float) -> str:
        return "spam" if probability >= self.spam else "ham" if probability <= self.ham else "unsure"
