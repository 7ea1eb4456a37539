"""What is fitted on held-out scores to turn scores into answers."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from fenlei.decision.calibration import Sigmoid, Softmax


class Thresholds(NamedTuple):
    """What a label must reach in a multi-label model: base + rarity · ln(its documents), unless it has its own."""

    base: float
    rarity: float
    own: dict[str, float]
    coupled: bool  # Whether they are for `Sigmoid.coupled` scores, and so for probabilities, or for raw scores.

    def of(self, label: str, documents: int) -> float:
        return self.own.get(label, self.base + self.rarity * math.log(documents))


class Policy(NamedTuple):
    calibration: Softmax | Sigmoid
    thresholds: Thresholds | None = None
    precise_from: float = 0.0  # The confidence from which single answers reach the target precision.

    def to_facts(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def from_facts(cls, facts: Mapping[str, Any]) -> Policy:
        if facts["thresholds"] is None:
            return cls(Softmax(*facts["calibration"]), None, facts["precise_from"])
        return cls(Sigmoid(*facts["calibration"]), Thresholds(*facts["thresholds"]))
