"""The forms in which `classify` writes its answers."""

from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from fenlei.decision.predictions import Predictions
    from fenlei.sources.records import Records


class Writer(Protocol):
    def render(self, batch: list[Records], answers: Predictions) -> Any:
        """The part of the work that threads may do in any order."""

    def write(self, rendered: Any) -> None: ...

    def finish(self) -> None: ...
