"""Shards to an export. No process holds all documents, so the result cannot be a live model."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from distributed import Client

from fenlei.cluster import rounds, sums
from fenlei.cluster.parts import Parts
from fenlei.cluster.shards import Shard, notes_of
from fenlei.cluster.stream import Job, Tally
from fenlei.cluster.survey import Survey, survey
from fenlei.decision.corrections import Corrections
from fenlei.decision.policy import Policy
from fenlei.errors import InputError, SettingsError
from fenlei.export.writing import Exported, export_of
from fenlei.fitting.build import build
from fenlei.fitting.fit import Fit
from fenlei.live.importing import check_label_count
from fenlei.methods.corpus import Corpus
from fenlei.methods.protocol import Method
from fenlei.settings import Settings

_TRAINERS = {"linear": rounds, "bayes": sums, "centroid": sums, "flp": sums}
_SEQUENTIAL = ("maxent", "perceptron")
# About what a build on one machine calibrates on.
_SAMPLED_CHARACTERS, _SAMPLED_DOCUMENTS = 22_500_000, 250_000


class Trained(NamedTuple):
    exported: Exported
    documents: int
    repeated: int
    notes: list[str]


def check_settings(settings: Settings) -> None:
    """Raises unless the fit is one that parts can make together."""
    method = settings.method
    if method not in _TRAINERS:
        cause = "learns from one document after another" if method in _SEQUENTIAL else "answers from its documents"
        raise SettingsError(
            f"The method {method} {cause}, so the fits of shards cannot be merged. "
            f"Use {', '.join(_TRAINERS)}, or train without --cluster."
        )
    if settings.concepts:
        raise SettingsError(
            "A concept space cannot be exported, and a cluster trains an export. Leave one of them out."
        )
    needing_all = {
        "selection": settings.selection != "none",
        "document_idf": settings.document_idf,
        "analyzer": settings.analyzer == "statistical",
    }
    for name in filter(needing_all.get, needing_all):
        raise SettingsError(
            f"{name}={getattr(settings, name)} must see all documents before any is counted. "
            "Set it otherwise, or train without --cluster."
        )


def train(client: Client, shards: Sequence[Shard], settings: Settings, options: Mapping[str, Any]) -> Trained:
    check_settings(settings)
    parts, trainer = Parts(client, shards), _TRAINERS[settings.method]
    needed = "one" if settings.multi_label is False else "required"
    options = {**options, "hierarchy": settings.hierarchy, "labels": needed}
    surveys, fresh = survey(parts, options)
    job = _job(surveys, settings, options)
    read = parts.map(trainer.read_part, parts.shards, fresh, job=job)
    counted, tallies = parts.items(read, 1), parts.gather(parts.items(read, 0))
    del read
    documents = sum(tally.documents for tally in tallies)
    form, policy = _trial(tallies, documents, job.settings)
    label_counts, corrections = sum((tally.label_counts for tally in tallies), Counter[str]()), Corrections()
    corrections.update(document for tally in tallies for document in tally.corrections)
    facts = {"label_counts": label_counts, "unlabelled": sum(tally.unlabelled for tally in tallies)}
    facts |= {"settings": job.settings, "policy": policy, "corrections": corrections.to_array()}
    exported = parts.submit(_exported, trainer.fit(parts, counted, job.labels, form), documents, **facts).result()
    repeated = sum(one.documents for one in surveys) - documents
    return Trained(exported, documents, repeated, notes_of(one.report for one in surveys))


def _job(surveys: Sequence[Survey], settings: Settings, options: Mapping[str, Any]) -> Job:
    labels = sorted({label for one in surveys for label in one.labels})
    if settings.multi_label is None:
        settings = settings.changed({"multi_label": any(one.several_labels for one in surveys)})
    for origin in filter(None, (one.first_unlabelled for one in surveys)):
        check_label_count(settings.multi_label, (), origin)
    if not labels:
        raise InputError("The sources hold no labelled document to train on. Check the paths.")
    characters, documents = sum(one.characters for one in surveys), sum(one.documents for one in surveys)
    return Job(settings, options, labels, min(_SAMPLED_CHARACTERS / characters, _SAMPLED_DOCUMENTS / documents))


def _trial(tallies: Sequence[Tally], documents: int, settings: Settings) -> tuple[Settings, Policy]:
    """A build of the sample, here, chooses among the method's variations and fits probabilities and thresholds."""
    sample = [document for tally in tallies for document in tally.sample]
    trial = build(Corpus.of(document._replace(key=key) for key, document in enumerate(sample)), settings)
    assert trial.method is not None
    if (thresholds := trial.policy.thresholds) is not None:  # They go by a label's documents, of which there are more.
        thresholds = thresholds._replace(base=thresholds.base - thresholds.rarity * math.log(documents / len(sample)))
    return trial.method.settings, trial.policy._replace(thresholds=thresholds)


def _exported(method: Method, documents: int, corrections: Any, **facts: Any) -> Exported:
    fit = Fit(method=method, corrections=Corrections.from_array(corrections), **facts)
    return export_of(fit, documents=documents)
