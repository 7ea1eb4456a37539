"""Every method's accuracy against its speed, as a table and as the manual's plot."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.corpora import Corpora, Corpus
from benchmarks.measuring import accuracy, print_header, print_row, race
from benchmarks.peers import FastText, ScikitLearn
from fenlei import Classifier
from fenlei.settings import METHODS

_CORPORA = ("thucnews_titles", "20news")
_PLOT = Path(__file__).parents[2] / "docs" / "accuracy-speed.svg"
_PEERS = ("fastText", "scikit-learn")
_NEAR_IN_ACCURACY, _NEAR_IN_SPEED = 0.04, 3  # As a share of the axis, and as a ratio.


class Point(NamedTuple):
    accuracy: float
    speed: float  # × fastText.


def run(corpora: Corpora) -> None:
    results = {corpus.name: _measure(corpus) for corpus in corpora.each(*_CORPORA)}
    print_header("method", *(f"{name} {unit}" for name in results for unit in ("%", "× fastText")))
    for side in (*METHODS, *_PEERS):
        print_row(side, *(value for points in results.values() for value in points[side]))
    if len(results) == len(_CORPORA):
        figure = Figure(figsize=(10, 4.2), layout="constrained")
        for axes, (name, points) in zip(figure.subplots(1, len(results)), results.items(), strict=True):
            _draw(axes, name, points)
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "fenlei"}):
            figure.savefig(_PLOT, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        print(f"\nDrew docs/{_PLOT.name}.\n")


def _measure(corpus: Corpus) -> dict[str, Point]:
    texts, fast = corpus.test.texts, FastText(corpus)

    def point(predict: Callable[[list[str]], list[str]]) -> Point:
        own, peer = race(lambda: predict(texts), lambda: fast.predict(texts), seconds=1)
        return Point(accuracy(predict(texts), corpus.test.labels), peer / own)

    def of_method(method: str) -> Point:
        with Classifier(method=method) as model:
            model.add_many(corpus.train.texts, corpus.train.labels, ids=corpus.train.ids)
            return point(lambda texts: model.classify_many(texts, threads=1).best)

    points = {method: of_method(method) for method in METHODS}
    points["fastText"] = Point(accuracy(fast.predict(texts), corpus.test.labels), 1.0)
    return points | {"scikit-learn": point(ScikitLearn(corpus).predict)}


def _draw(axes: Axes, title: str, points: dict[str, Point]) -> None:
    axes.set(title=title, xscale="log", xlabel="texts a second ÷ fastText's, one thread", ylabel="accuracy, %")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.25, y=0.1)
    axes.grid(alpha=0.25)
    span = max(points.values()).accuracy - min(points.values()).accuracy
    placed: list[Point] = []
    for name, point in sorted(points.items(), key=lambda item: item[1], reverse=True):
        colour = "dimgray" if name in _PEERS else "firebrick" if name == "linear" else "steelblue"
        axes.plot(point.speed, point.accuracy, "s" if name in _PEERS else "o", color=colour)
        crowded = any(
            other.accuracy - point.accuracy < _NEAR_IN_ACCURACY * span
            and 1 / _NEAR_IN_SPEED < other.speed / point.speed < _NEAR_IN_SPEED
            for other in placed
        )
        offset, side = ((-6, -8), "right") if crowded else ((6, 0), "left")
        axes.annotate(name, (point.speed, point.accuracy), offset, textcoords="offset points", ha=side, color=colour)
        placed.append(point)
