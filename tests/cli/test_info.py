"""What `fenlei info` shows of a model's thresholds."""

from fenlei import Classifier
from tests.samples import topic_corpus


def test_info_shows_a_multi_label_models_thresholds_beside_its_labels(cli):
    with Classifier("m", multi_label=True) as model:
        model.add_many(*topic_corpus(40))
        thresholds = model.thresholds
    assert cli("info", "m", "--json").rows[0]["thresholds"] == thresholds
    rows = [line.split() for line in cli("info", "m").out.splitlines()]
    assert ["label", "documents", "threshold"] in rows
    assert ["topic2", "10", f"{thresholds['topic2']:.3f}"] in rows


def test_a_single_label_model_has_no_thresholds(cli):
    with Classifier("m") as model:
        model.add_many(*topic_corpus(40))
    assert cli("info", "m", "--json").rows[0]["thresholds"] == {}
    assert ["topic2", "10"] in [line.split() for line in cli("info", "m").out.splitlines()]
