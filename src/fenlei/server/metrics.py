"""Figures for Prometheus. Routes are named by their pattern, so no id or text gets into them."""

import functools

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import Scope

from fenlei.classifier import Classifier

_BUCKETS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self, model: Classifier) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Gauge("fenlei_documents", "Training documents.", registry=registry).set_function(lambda: len(model))
        self.texts = Counter("fenlei_texts", "Texts classified.", registry=registry)
        requests = Histogram(
            "fenlei_request_seconds", "Time to answer.", ["route", "status"], buckets=_BUCKETS, registry=registry
        )
        self._requests = functools.cache(requests.labels)

    def count(self, scope: Scope, status: int, seconds: float) -> None:
        self._requests(getattr(scope.get("route"), "name", "none"), status).observe(seconds)
