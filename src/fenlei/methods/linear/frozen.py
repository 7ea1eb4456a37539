"""The scorer of an exported table."""

from fenlei.methods.frozen import FrozenMethod
from fenlei.methods.linear.method import Linear
from fenlei.methods.plain import Plain
from fenlei.methods.table.plain import table_from
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer


class FrozenTable(FrozenMethod):
    """`linear` without its documents. It scores and explains by the very same code."""

    score, score_one, evidence = Linear.score, Linear.score_one, Linear.evidence

    def __init__(self, plain: Plain, labels: list[str], analyzer: Analyzer, settings: Settings) -> None:
        self.settings, self.labels, self.analyzer = settings, labels, analyzer.with_edges(settings)
        self.table = table_from(plain, len(labels))
