"""A file to a fit that can only answer. Nothing from the file reaches a kernel unchecked."""

import json
import logging
import math
import pkgutil
import zlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from fenlei.decision.calibration import Sigmoid, Softmax
from fenlei.decision.corrections import Corrections
from fenlei.decision.policy import Policy, Thresholds
from fenlei.document import checked_name
from fenlei.errors import SettingsError, StoreError
from fenlei.export.layout import decoded
from fenlei.export.quantising import restored
from fenlei.fitting.fit import Fit
from fenlei.settings import Settings
from fenlei.text.analyzers import fit_analyzer
from fenlei.text.ngrams import FEATURE_VERSION

_SCORERS = {"table": "fenlei.methods.linear.frozen:FrozenTable", "vector": "fenlei.methods.vector.frozen:FrozenVectors"}
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, zlib.error)


class Opened(NamedTuple):
    fit: Fit
    documents: int  # That it was trained on.


def read_export(path: Path) -> Opened:
    try:
        with path.open("rb") as file:
            return opened(file, str(path))
    except OSError as error:
        raise StoreError(f"Cannot open the model {path}: {error.strerror}. Check the path and your access.") from None
    except SettingsError as error:
        raise StoreError(f"{path} has a setting that this fenlei cannot take. Upgrade it. ({error})") from None
    except _MALFORMED as error:
        raise StoreError(f"{path} is damaged ({error}). Copy or export it again.") from None


def opened(file: IO[bytes], name: str) -> Opened:
    facts, arrays = decoded(file, name)
    # Another version of Unicode differs only in characters that one of the two lacks, so it is no reason to refuse.
    if str(facts["hashing"]) != FEATURE_VERSION.split("/")[0] or facts["form"] not in _SCORERS:
        raise StoreError(f"{name} has terms in a form that this fenlei does not know. Upgrade it, or export again.")
    settings = Settings().changed(facts["settings"])
    counts = Counter({checked_name(label, "label"): _count(count, 1) for label, count in facts["labels"].items()})
    plain = restored(arrays, facts["form"], facts["parameters"], len(counts))
    plain = plain.of_terms(np.argsort(~np.minimum(plain.sizes, 255).astype(np.uint8), kind="stable"))  # Common first.
    analyzer = fit_analyzer([], settings).restored(arrays)
    if not np.array_equal(analyzer.to_arrays()["analyzer_versions"], arrays["analyzer_versions"]):
        logging.getLogger("fenlei").warning(
            "%s was made with other versions of %s, so some words may be cut otherwise. Export it again if you can.",
            name,
            ", ".join(analyzer.libraries()),
        )
    method = pkgutil.resolve_name(_SCORERS[plain.form])(plain, sorted(counts), analyzer, settings)
    corrections = Corrections.from_array(arrays["corrections"])
    given = (labels for *_, own in json.loads(arrays["corrections"].tobytes()) for labels in own)
    if not counts or not all(label in counts for labels in given for label in labels):
        raise ValueError("a label is missing")
    fit = Fit(settings, method, counts, _count(facts["unlabelled"], 0), _policy(facts, settings), corrections)
    _ = fit.decider  # Whatever it cannot take fails here, and not at the first answer.
    return Opened(fit, _count(facts["documents"], 0))


def _policy(facts: Mapping[str, Any], settings: Settings) -> Policy:
    calibration, thresholds = _finite(facts["calibration"]), facts["thresholds"]
    if not settings.multi_label:
        return Policy(Softmax(**calibration), None, float(facts["precise_from"]))
    line = _finite({name: thresholds[name] for name in ("base", "rarity")})
    own = Thresholds(**line, own=_finite(thresholds["own"]), coupled=bool(thresholds["coupled"]))
    return Policy(Sigmoid(**calibration), own)


def _finite(values: Mapping[str, Any]) -> dict[str, float]:
    if not all(map(math.isfinite, values.values())):
        raise ValueError("a number is not finite")
    return {name: float(value) for name, value in values.items()}


def _count(value: object, least: int) -> int:
    if type(value) is not int or not least <= value < 2**63:
        raise ValueError("a count is out of range")
    return value
