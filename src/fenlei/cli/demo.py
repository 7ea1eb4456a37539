"""`demo`."""

from pathlib import Path
from typing import TYPE_CHECKING

from fenlei.cli.output import print_table

if TYPE_CHECKING:
    from fenlei.classifier import Classifier

_SAMPLE = Path(__file__).with_name("demo_sample.jsonl")
_HEADLINES = ["股市午后大涨，银行股领涨", "主队加时赛进球夺得冠军", "New phone chip doubles battery life", "Ελληνικά"]
_DOUBTFUL, _LABEL, _SIMILAR = "电竞战队夺得全球总决赛冠军", "游戏 games", "电竞战队公布新阵容"


def demo() -> None:
    """Train on a small sample, classify, correct a label, and see the answer change."""
    from fenlei.classifier import Classifier
    from fenlei.sources.reading import read

    with Classifier() as model:
        model.add_documents(read(_SAMPLE))
        print(f"1. Trained on {len(model)} Chinese and English headlines (model-written and model-labelled):")
        print(f"   {', '.join(model.label_counts)}\n\n2. Some texts that it has not seen:")
        _show(model, [*_HEADLINES, _DOUBTFUL])
        model.correct(_DOUBTFUL, _LABEL)
        print("\n3. The last one belongs under a label that the model lacks. Correct it:")
        print(f"   model.correct({_DOUBTFUL!r}, {_LABEL!r})")
        print("\n4. The next answer reflects that, for a similar text too:")
        _show(model, [_DOUBTFUL, _SIMILAR])
    print("\nNow with your own documents: fenlei train news.fenlei news.jsonl")


def _show(model: Classifier, texts: list[str]) -> None:
    print_table(
        (" ", text, answer.label or f"abstains: {answer.reason}", answer.confidence or "")
        for text, answer in zip(texts, model.classify_many(texts), strict=True)
    )
