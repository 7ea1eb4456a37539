"""`maxent`: maximum entropy, which is multinomial logistic regression."""

from fenlei.methods.vector.stepped import Stepped
from fenlei.methods.vector.stepping import MAXENT


class Maxent(Stepped):
    sharpness = 1.2
    rule = MAXENT

    @property
    def strength(self) -> float:
        return self.settings.cost
