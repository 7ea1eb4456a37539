"""The settings that turn any method's scores into answers."""

from dataclasses import dataclass

from fenlei.errors import SettingsError
from fenlei.settings.fields import setting


@dataclass(frozen=True)
class DecisionSettings:
    multi_label: bool | None = setting(
        None, "Whether a text can have several labels, or none. The first import decides."
    )
    hierarchy: str = setting("", "The separator that makes labels paths in a tree, such as /.", refits=False)
    child_confidence: float = setting(
        0.5,
        "In a hierarchy, stop at the parent when no child is this likely. 0 always goes on.",
        refits=False,
        between=(0, 1),
    )
    min_confidence: float = setting(0.0, "Abstain below this probability.", refits=False, between=(0, 1))
    target_precision: float = setting(0.0, "Answer only where held-out answers were this precise.", between=(0, 1))
    target_recall: float = setting(0.0, "Multi-label: accept enough labels to find this share.", between=(0, 1))
    thresholds: str = setting("fitted", "Multi-label: how thresholds are set.", choices=("fitted", "percentile"))
    percentile: float = setting(
        80.0, "The percent of a label's documents that reach its percentile threshold.", between=(1, 100)
    )

    def check_decision(self) -> None:
        rules = [self.thresholds == "percentile", bool(self.target_recall), bool(self.target_precision)]
        if sum(rules) > 1:
            raise SettingsError(
                "Choose one of thresholds=percentile, target_precision and target_recall; 0 unsets a target."
            )
        if self.multi_label is False and any(rules[:2]):
            raise SettingsError(
                "thresholds=percentile and target_recall are for multi-label models. Set multi_label=true."
            )
