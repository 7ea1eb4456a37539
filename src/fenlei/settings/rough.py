"""The settings of the rough-set reduction, which any method of the vector space can put after its selection."""

from dataclasses import dataclass

from fenlei.errors import SettingsError
from fenlei.settings.fields import setting
from fenlei.settings.vector import METHODS, VectorSettings

_ALL = tuple(METHODS)


@dataclass(frozen=True)
class RoughSettings(VectorSettings):
    reduct: bool = setting(False, "Cut the selected terms down to a rough-set reduct, and fill that up.", methods=_ALL)
    reduct_terms: int = setting(
        1000,
        "Reduct: fill it up to so many terms; 0 leaves it bare.",
        between=(0, 1e9),
        methods=_ALL,
        tries=(3000, 10_000, 1000),
        tried_if=lambda settings: settings.reduct,
    )
    discretiser: str = setting(
        "equal-width",
        "Reduct: how weights are cut into levels.",
        choices=("equal-width", "equal-frequency", "adaptive"),
        methods=_ALL,
    )
    levels: int = setting(3, "Reduct: the most levels that a present term has.", between=(1, 100), methods=_ALL)
    printed_score: bool = setting(
        False, "Rank terms by Gui and Meng's formula, in place of the selection's own.", methods=("rough-knn",)
    )

    def check_reduct(self) -> None:
        if self.reduct and self.selection == "none":
            raise SettingsError(
                "A reduct is cut from selected terms. Also set selection, such as selection=information-gain, "
                "or set reduct=false."
            )
