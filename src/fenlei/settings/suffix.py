"""The suffix method and its settings.

The index depends on none of them. Two refit all the same, since they change what a score means to the calibration.
"""

import functools
from dataclasses import dataclass

from fenlei.settings.fields import MethodEntry, setting

METHODS = {
    "suffix": MethodEntry(
        "fenlei.methods.suffix.method:Suffix",
        faithful={
            "suffix_longest": 2,
            "suffix_power": 7.0,
            "suffix_space": "positions",
            "suffix_vote": "sum",
            "suffix_neighbours": 15,
        },
    )
}

_setting = functools.partial(setting, refits=False, methods=("suffix",))


@dataclass(frozen=True)
class SuffixSettings:
    suffix_longest: int = _setting(
        0,
        "The longest string compared: N. With 0 it is 2 for a Chinese text and 5 for others.",
        between=(0, 8),
        tries=(3, 2, 4, 0, 6),
    )
    suffix_power: float = _setting(
        0.0, "A string of n characters weighs n to this power: p.", between=(-10, 10), tries=(1.0, -1.0, 0.0)
    )
    suffix_space: str = _setting(
        "strings",
        "Compare whole documents by their strings, or only at the positions of the text to classify.",
        choices=("strings", "positions"),
        refits=True,
        tries=("strings",),
    )
    suffix_vote: str = _setting(
        "balanced",
        "Each label is scored by its own K nearest documents, or the K nearest of all add their cosines.",
        choices=("balanced", "sum"),
        refits=True,
        tries=("balanced", "sum"),
    )
    suffix_neighbours: int = _setting(7, "How many nearest documents vote: K.", between=(1, 1000), tries=(15, 3, 30, 7))
