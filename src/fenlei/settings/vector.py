"""The methods of the vector space family, and their settings."""

from dataclasses import dataclass

from fenlei.settings.fields import MethodEntry, setting

METHODS = {
    "linear": MethodEntry("fenlei.methods.linear.method:Linear"),
}


@dataclass(frozen=True)
class VectorSettings:
    cost: float = setting(
        1.0, "How closely it follows its training documents: the SVM's C.", between=(1e-4, 1e4), methods=("linear",)
    )
    subwords: bool = setting(True, "Also learn from runs of 3 to 5 letters inside words.", methods=("linear",))
