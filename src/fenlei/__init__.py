"""fenlei sorts texts into categories, in any language, on a live training set."""

import importlib
from typing import TYPE_CHECKING, Any

from fenlei.errors import ConflictError, FenleiError, FrozenError, InputError, NotFoundError, SettingsError, StoreError

if TYPE_CHECKING:
    from fenlei.classifier import Classifier
    from fenlei.decision.predictions import Prediction, Predictions
    from fenlei.document import Document
    from fenlei.live.importing import ImportReport
    from fenlei.settings import Settings
    from fenlei.sources.reading import read

__version__ = "0.1.0"
__all__ = [
    "Classifier",
    "ConflictError",
    "Document",
    "FenleiError",
    "FrozenError",
    "ImportReport",
    "InputError",
    "NotFoundError",
    "Prediction",
    "Predictions",
    "Settings",
    "SettingsError",
    "StoreError",
    "read",
]

# Imported on first use, so that a command that needs no NumPy starts without it.
_MODULE_OF = {
    "Classifier": "classifier",
    "Document": "document",
    "ImportReport": "live.importing",
    "Prediction": "decision.predictions",
    "Predictions": "decision.predictions",
    "Settings": "settings",
    "read": "sources.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'fenlei' has no attribute {name!r}")
    return getattr(importlib.import_module(f"fenlei.{_MODULE_OF[name]}"), name)
