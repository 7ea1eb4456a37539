"""One numbering for the terms of many pages, within a budget. Each step takes parts, and gives such a part again."""

from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from fenlei.compute.arrays import Array, Keys, Longs, with_room
from fenlei.features.pages import Page
from fenlei.features.sparse import sparse_rows
from fenlei.features.vectors import numbers_of
from fenlei.features.vocabulary import Vocabulary, tie_breakers
from fenlei.text.folding import ROLE_MASK
from fenlei.text.ngrams import WORD

# A word has about so many subwords, so this many fewer words than terms are spelled out.
_SUBWORDS_A_WORD = 16
_WIDEST = 2**32 - 1


class Census(NamedTuple):
    keys: Keys  # Each once.
    spreads: Array  # The texts that hold each.


class Spellings(NamedTuple):
    words: Keys
    sizes: Longs
    keys: Keys  # The words' subwords, end to end.


class Lexicon(NamedTuple):
    keys: Keys
    subwords: csr_array  # Terms by subwords: 1 for each occurrence in the word.
    subword_keys: Keys

    @classmethod
    def of(cls, keys: Keys, spellings: Spellings) -> Self:
        """The spellings are of some of these terms, each once."""
        places = np.flatnonzero(keys & ROLE_MASK == WORD)
        words = places[numbers_of(spellings.words, numbered(keys[places]))]
        ordered = _of_words(spellings, words.argsort())
        sizes = np.zeros(len(keys), np.int64)
        sizes[words] = spellings.sizes
        vocabulary = Vocabulary()
        numbers = vocabulary.add(ordered.keys)
        subwords = sparse_rows(sizes, numbers, np.ones(len(numbers), np.float32), vocabulary.size)
        return cls(keys, subwords, vocabulary.keys())


def lexicon_of(pages: Callable[[], Iterable[Page]], budget: int, *, subwords: bool = True) -> Lexicon:
    """It goes through the pages twice."""
    keys = most_widespread(map(census_of, pages()), budget).keys
    words = words_to_spell(keys, budget if subwords else 0)
    return Lexicon.of(keys, spellings_of(words, map(spellings_on, pages())))


def census_of(page: Page) -> Census:
    return Census(page.keys, page.spreads)


def spellings_on(page: Page) -> Spellings:
    return Spellings(page.words, page.spelling_sizes, page.spelling_keys)


def numbered(keys: Keys) -> Array:
    """A table in which `numbers_of` finds each key's place."""
    vocabulary = Vocabulary(len(keys) + 1)
    vocabulary.add(keys)
    return vocabulary.slots


def most_widespread(parts: Iterable[Census], budget: int) -> Census:
    """At most so many terms, from the most widespread down and then by hash.

    Whenever twice the budget is passed on the way, all but the budget's worth are forgotten, and count from 0 if they
    come again. Short of that the counts are exact, and the order of the parts does not matter.
    """
    vocabulary, spreads = Vocabulary(), np.zeros(0, np.int64)
    for part in parts:
        numbers = vocabulary.add(part.keys)
        spreads = with_room(spreads, vocabulary.size)
        np.add.at(spreads, numbers, part.spreads.astype(np.int64))
        if vocabulary.size > 2 * budget:
            kept, spreads = _ranked(vocabulary.keys(), spreads, budget)
            vocabulary.slots[:], vocabulary.size = 0, 0
            vocabulary.add(kept)
    return _ranked(vocabulary.keys(), spreads, budget)


def words_to_spell(keys: Keys, budget: int) -> Keys:
    """Of terms from the most widespread down."""
    return keys[keys & ROLE_MASK == WORD][: budget // _SUBWORDS_A_WORD]


def spellings_of(words: Keys, parts: Iterable[Spellings]) -> Spellings:
    """Those of these words that some part spells, each once."""
    slots, wanted = numbered(words), np.append(np.ones(len(words), bool), False)
    found = [Spellings(words[:0], np.zeros(0, np.int64), words[:0])]
    for part in parts:
        numbers = numbers_of(part.words, slots)
        fresh = np.flatnonzero(wanted[numbers])
        wanted[numbers] = False
        found.append(_of_words(part, fresh[np.unique(numbers[fresh], return_index=True)[1]]))
    return Spellings(*map(np.concatenate, zip(*found, strict=True)))


def _ranked(keys: Keys, spreads: Longs, budget: int) -> Census:
    by_key = tie_breakers(keys).argsort()
    # One plain sort of both in a number is several times as fast as a stable sort of the spreads.
    narrowness = (_WIDEST - np.minimum(spreads[by_key], _WIDEST)).astype(np.uint64)
    ranks = np.sort(narrowness << np.uint64(32) | np.arange(len(keys), dtype=np.uint64))[:budget]
    order = by_key[ranks.astype(np.uint32)]
    return Census(keys[order], spreads[order])


def _of_words(spellings: Spellings, chosen: Array) -> Spellings:
    sizes = spellings.sizes[chosen]
    shifts = spellings.sizes.cumsum()[chosen] - sizes.cumsum()
    return Spellings(spellings.words[chosen], sizes, spellings.keys[np.arange(sizes.sum()) + shifts.repeat(sizes)])
