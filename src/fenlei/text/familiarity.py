"""Whether a model has any ground for an answer about a text."""

from enum import IntEnum


class Familiarity(IntEnum):
    KNOWN = 0
    EMPTY = 1  # It has no terms.
    UNKNOWN = 2  # None of its words or characters is known. Punctuation counts only in a text that has nothing else.
    UNTRAINED = 3
