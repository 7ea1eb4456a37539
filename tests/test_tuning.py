"""`tune` finds a real gain, takes no chance gain for one, and changes only what it says."""

import json
import random
from pathlib import Path

import pytest

from fenlei import Classifier
from fenlei.errors import InputError
from fenlei.evaluation.tuning import tune
from fenlei.evaluation.tuning.gain import gain
from fenlei.settings import METHODS, Settings, checked_values
from tests.samples import accuracy, topic_corpus

AMPLE = 600  # Seconds. Each search here ends by itself, so no result depends on the machine's speed.
CRIPPLED = {"method": "bayes", "selection": "chi-square", "terms": 2}


def crippled(path=None, **settings):
    model = Classifier(path, **CRIPPLED, **settings)
    model.add_many(*topic_corpus(300))
    return model


@pytest.mark.parametrize("metric", ["accuracy", "Macro-F1"])
@pytest.mark.parametrize("multi_label", [False, True])
def test_poor_settings_are_mended(metric, multi_label):
    model, test = crippled(multi_label=multi_label), topic_corpus(200, seed=1)
    before = accuracy(model, *test)
    result = tune(model, AMPLE, metric=metric)
    assert result.applied and result.finished and result.after > result.before + 0.1
    assert result.changes.items() <= model.settings.in_use().items()
    assert accuracy(model, *test) > before + 0.1
    assert (len(model), result.documents) == (300, 300) and 100 < result.judged_on < 200


def test_the_best_of_many_tries_on_noise_is_not_applied():
    results = []
    for seed in range(4):
        model, (texts, labels) = Classifier(method="bayes"), topic_corpus(200, seed=seed)
        model.add_many(texts, random.Random(seed).sample(labels, len(labels)))
        settings = model.settings
        results.append(tune(model, AMPLE))
        assert not results[-1].applied and model.settings == settings
    assert any(result.changes for result in results)


def test_without_time_nothing_is_tried():
    result = tune(crippled(), 1e-6)
    assert (result.tried, result.finished, result.applied, result.changes) == (0, False, False, {})
    assert result.documents < 300


def test_the_standard_error_is_that_of_a_paired_mean():
    before, after = [(["a"], ["b"])] * 20, [(["a"], ["a"])] * 10 + [(["a"], ["b"])] * 10
    assert gain(before, after, "accuracy") == pytest.approx((0, 0.5, 0.5 / 19**0.5))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_has_valid_settings_to_try(method):
    tries = Settings().changed({"method": method}).worth_trying()
    assert any(tries.values())
    assert all(checked_values({name: value}) == {name: value} for name in tries for value in tries[name])


def test_the_command_shows_the_gain_and_a_dry_run_changes_nothing(cli):
    crippled("m").close()
    files = Path("m/snapshot.bin").read_bytes()
    dry = cli("tune", "m", "--time", "10m", "--dry-run")
    assert "fenlei configure MODEL" in dry.out and Path("m/snapshot.bin").read_bytes() == files
    result = json.loads(cli("tune", "m", "--time", "10m", "--json").out)
    assert result["applied"] and f"{result['after']:.3f}" in dry.out
    assert result["changes"].items() <= cli("info", "m", "--json").rows[0]["settings"].items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["m", "--time", "soon"], "Cannot read the time"),
        (["m", "--time", "0s"], "Cannot read the time"),
        (["m", "--metric", "luck"], "macro_f1"),
        (["tiny"], "at least 20"),
        (["frozen"], "is an export"),
    ],
)
def test_what_cannot_be_tuned_is_refused(cli, arguments, message):
    with crippled("m") as model, Classifier("tiny") as tiny:
        model.export("frozen")
        tiny.add_many(*topic_corpus(8))
    outcome = cli("tune", *arguments)
    assert outcome.status == 2 and message in outcome.err


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf"), "60s", True])
def test_the_time_must_be_a_positive_number(seconds):
    with pytest.raises(InputError, match="seconds"):
        tune(Classifier(), seconds)
