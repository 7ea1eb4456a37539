"""What reading met along the way, so that nothing is chosen or left out in silence."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from fenlei.errors import InputError

_PLACES_SHOWN, _CHOICES_SHOWN = 3, 10


class PlacedError(InputError):
    """Its message already begins with the file."""


@dataclass
class ReadReport:
    skip_bad: bool = False
    progress: float = 0.0  # From 0 to 1.
    choices: list[str] = field(default_factory=list)
    encodings: Counter[str] = field(default_factory=Counter)
    passed_over: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # Places by reason.
    bad: list[str] = field(default_factory=list)

    def pass_over(self, place: str, reason: str) -> None:
        self.passed_over[reason].append(place)

    def reject(self, place: str, message: str) -> None:
        """A bad row or file stops the reading, unless bad ones are to be skipped."""
        if not self.skip_bad:
            raise PlacedError(f"{place}: {message} (--skip-bad goes on without it.)") from None
        self.bad.append(f"{place}: {message}")

    @contextlib.contextmanager
    def at(self, place: str, *, is_source: bool = False) -> Iterator[None]:
        """Rejects `place` if the block finds it bad. A source whose layout is in doubt is never skipped."""
        try:
            yield
        except PlacedError as error:
            if is_source or not self.skip_bad:
                raise
            self.bad.append(str(error))
        except InputError as error:
            self.reject(place, str(error))

    def notes(self) -> list[str]:
        notes = self.choices[:_CHOICES_SHOWN]
        if len(self.choices) > _CHOICES_SHOWN:
            notes.append(f"And {len(self.choices) - _CHOICES_SHOWN:,} more such choices.")
        if self.encodings:
            met = ", ".join(f"{name} ({count:,})" for name, count in self.encodings.most_common())
            notes.append(f"Encodings met: {met}.")
        return notes + self.warnings()

    def warnings(self) -> list[str]:
        """The notes on what was left out."""
        notes = []
        for reason, places in self.passed_over.items():
            more = "; …" if len(places) > _PLACES_SHOWN else ""
            notes.append(f"Skipped {len(places):,} {reason}: {'; '.join(places[:_PLACES_SHOWN])}{more}")
        if self.bad:
            notes += [f"Skipped {len(self.bad):,} bad:", *(f"  {line}" for line in self.bad)]
        return notes
