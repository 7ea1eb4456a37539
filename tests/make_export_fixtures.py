"""Writes the exports under formats/: `python -m tests.make_export_fixtures`.

Run it for a new version of the format. Once a version is released, its files are never made anew.
"""

import json
from pathlib import Path

from fenlei import Classifier
from fenlei.export.layout import VERSION

FORMATS = Path(__file__).with_name("formats")
_TRAINING = {
    "今天股市上涨，银行股领涨": "财经/股票",
    "Bank shares rose sharply on Monday": "财经/股票",
    "央行宣布下调利率": "财经/利率",
    "球队在决赛中夺冠": "体育",
    "The striker scored twice in the final": "体育",
    "ฝนตกหนักในกรุงเทพ": "天气",
    "Straße naß, Café geschlossen, あした雨です": "天气",
}
_QUERIES = [
    "股市 股市 上涨",
    "banks and sharing",
    "ＳＴＲＩＫＥＲ",
    "ฝนตก",
    "strasse cafe\u0301 あした",
    "利率",
    "a correction",
]
_MODELS = {
    "linear": {"hierarchy": "/"},
    "multi": {"multi_label": True},
    "bayes": {"method": "bayes"},
    "flp": {"method": "flp", "norm": "projection"},
}


def main():
    for name, settings in _MODELS.items():
        path = FORMATS / f"export-{VERSION}-{name}.bin"
        with Classifier(**settings) as model:
            model.add_many([*_TRAINING], _TRAINING.values())
            model.correct("a correction", "体育")
            model.export(path)
            # The live model's answers, so that the test does not compare the export's reader with itself.
            answers = model.classify_many(_QUERIES)
            expected = {
                "texts": _QUERIES,
                "best": answers.best,
                "scores": answers.scores.astype(float).round(4).tolist(),
            }
        path.with_suffix(".json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
