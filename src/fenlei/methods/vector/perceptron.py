"""`perceptron`: reward and punishment, by default until the right label leads by a margin."""

from fenlei.methods.vector.stepped import Stepped
from fenlei.methods.vector.stepping import PERCEPTRON


class Perceptron(Stepped):
    sharpness = 1.5
    rule = PERCEPTRON

    @property
    def strength(self) -> float:
        return self.settings.margin
