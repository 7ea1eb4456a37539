"""A query's distinct substrings, and how a count is damped."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Ints, Keys, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.methods.suffix.letters import table_bits
from fenlei.text.familiarity import Familiarity
from fenlei.text.folding import BLANK, LETTER, PUNCTUATION, ROLE_MASK, SYLLABLE, SYMBOL

# 1 + ln(count), in steps that fit a byte. Higher counts weigh as much as the last.
HIGHEST_COUNT, _STEPS = 255, 38
DAMPED = np.append(0, np.rint(_STEPS * (1 + np.log(np.arange(1, HIGHEST_COUNT + 1))))).astype(np.float32)

LONGEST_IN_HAN, LONGEST_IN_LETTERS = 2, 5
_LETTERS_A_HAN = 4
_NEXT_LETTER = np.uint64(0x9FB21C651E98DF25)


class Strings(NamedTuple):
    """Each text's distinct substrings of 1 to N letters. A string comes after its prefixes."""

    starts: Longs  # Of each text's strings, and the end of the last.
    longest: Longs  # Each text's N.
    keys: Keys
    last_letters: Keys
    prefixes: Ints  # The string that is one letter shorter, or -1.
    lengths: Array
    counts: Ints
    positions: Ints  # At how many of the text's positions it is the longest.


@routine
def longer_key(key: np.uint64, letter: np.uint64) -> np.uint64:
    """The hash of a string, from that of its prefix. The empty string's is 0."""
    return ((key ^ key >> np.uint64(29)) + letter) * _NEXT_LETTER


def strings_of(letters: Keys, longest: int) -> Strings:
    """Of one text."""
    return distinct_strings(np.append(letters, np.uint64(0)), np.array([0, len(letters) + 1]), longest)


@kernel
def distinct_strings(letters: Keys, starts: Longs, longest: int) -> Strings:
    """With `longest` 0, each text gets the N that suits its script."""
    count, room, widest = len(starts) - 1, 0, 0
    limits = np.empty(count, np.int64)
    for text in range(count):
        limits[text] = longest or _suitable_longest(letters[starts[text] : starts[text + 1]])
        most = limits[text] * (starts[text + 1] - starts[text])
        room, widest = room + most, max(widest, most)
    firsts, keys, last_letters = np.zeros(count + 1, np.int64), np.empty(room, np.uint64), np.empty(room, np.uint64)
    prefixes, lengths = np.empty(room, np.int32), np.empty(room, np.uint8)
    counts, positions = np.empty(room, np.int32), np.empty(room, np.int32)
    seen, size = np.empty(1 << table_bits(widest), np.int32), 0
    for text in range(count):
        end = starts[text + 1] - 1
        bits = table_bits(limits[text] * (end - starts[text]))
        seen[: 1 << bits] = -1
        for first in range(starts[text], end):
            key, string = np.uint64(0), -1
            for at in range(first, min(first + limits[text], end)):
                key = longer_key(key, letters[at])
                slot = np.int64(key >> np.uint64(64 - bits))
                while seen[slot] >= 0 and keys[seen[slot]] != key:
                    slot = (slot + 1) & ((1 << bits) - 1)
                if seen[slot] < 0:
                    seen[slot], keys[size], last_letters[size], prefixes[size] = size, key, letters[at], string
                    lengths[size], counts[size], positions[size] = at - first + 1, 0, 0
                    size += 1
                string = seen[slot]
                counts[string] += 1
            positions[string] += 1
        firsts[text + 1] = size
    return Strings(firsts, limits, keys[:size], last_letters, prefixes, lengths, counts, positions)


@kernel
def judge_familiarity(strings: Strings, holders: Longs, familiarity: Array) -> None:
    for text in range(len(familiarity)):
        has_letters = has_signs = knows_letters = knows_signs = False
        for string in range(strings.starts[text], strings.starts[text + 1]):
            role = strings.last_letters[string] & ROLE_MASK
            if strings.lengths[string] == 1 and role == PUNCTUATION:
                has_signs, knows_signs = True, knows_signs | (holders[string] > 0)
            elif strings.lengths[string] == 1 and role != BLANK:
                has_letters, knows_letters = True, holders[string] > 0
                if knows_letters:
                    break
        if knows_letters or (knows_signs and not has_letters):
            familiarity[text] = Familiarity.KNOWN.value
        else:
            familiarity[text] = Familiarity.UNKNOWN.value if has_letters or has_signs else Familiarity.EMPTY.value


@routine
def _suitable_longest(letters: Keys) -> int:
    han = others = 0
    for letter in letters:
        han += letter & ROLE_MASK == SYMBOL
        others += (letter & ROLE_MASK == LETTER) | (letter & ROLE_MASK == SYLLABLE)
    return LONGEST_IN_HAN if _LETTERS_A_HAN * han >= others else LONGEST_IN_LETTERS
