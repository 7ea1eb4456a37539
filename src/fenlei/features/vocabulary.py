"""Open-addressed tables from a term's key to what is known of it.

A table is an array of records whose length is a power of two. Each has a `key`, which is 0 in a free slot.
"""

import numpy as np

from fenlei.compute.arrays import Array, Ints, Keys, aligned_zeros
from fenlei.compute.hints import unlikely
from fenlei.compute.jit import kernel, routine
from fenlei.compute.simd import first_of_four, prefetch
from fenlei.text.ngrams import place_by_high_bits

NUMBERED_SLOT = np.dtype([("key", "u8"), ("number", "i8")])
LOOKAHEAD = 64
BUCKET = 4  # Slots of 16 bytes: one cache line.


def slot_count(keys: int) -> int:
    """The size of a table that so many keys fill by half at most."""
    return 1 << max(2 * keys - 1, BUCKET).bit_length()


def tie_breakers(keys: Keys) -> Keys:
    """For choosing among equal terms. The smallest keys themselves would all crowd into one end of a table."""
    return keys << np.uint64(32) | keys >> np.uint64(32)


@routine
def home_slot(slots: Array, key: np.uint64) -> np.uint64:
    return place_by_high_bits(slots, key) & ~np.uint64(BUCKET - 1)


@routine
def find_slot(slots: Array, key: np.uint64) -> np.uint64:
    """The slot that holds the key, or else the free one where it belongs."""
    at = home_slot(slots, key)
    passed = first_of_four(slots, at, key)
    while unlikely(passed == BUCKET):
        at = (at + np.uint64(BUCKET)) & np.uint64(len(slots) - 1)
        passed = first_of_four(slots, at, key)
    return at + passed


def table_of(records: Array, room: int = 0) -> Array:
    """A table of the records that have a key, with room for more. The earlier ones are found soonest."""
    slots = aligned_zeros(slot_count(int(np.count_nonzero(records["key"])) + room), records.dtype)
    _place(records, slots)
    return slots


@kernel
def _place(records: Array, slots: Array) -> None:
    for at in range(len(records)):
        prefetch(slots, home_slot(slots, records[min(at + LOOKAHEAD, len(records) - 1)].key))
        if records[at].key:
            slots[find_slot(slots, records[at].key)] = records[at]


class Vocabulary:
    """Numbers keys from 0, in the order in which they first come."""

    def __init__(self, room: int = 0) -> None:
        self.slots = aligned_zeros(slot_count(room), NUMBERED_SLOT)
        self.size = 0

    def add(self, keys: Keys) -> Ints:
        """The keys' numbers; new keys get the next ones."""
        numbers = np.empty(len(keys), np.int32)
        done = 0
        while done < len(keys):
            if 2 * self.size >= len(self.slots):
                self.slots = table_of(self.slots, room=self.size + min(len(keys) - done, 2**16))
            taken, self.size = _number(self.slots, self.size, keys[done:], numbers[done:])
            done += taken
        return numbers

    def keys(self) -> Keys:
        """All keys, by number."""
        keys = np.empty(self.size + 1, np.uint64)
        _list_keys(self.slots, keys)
        return keys[:-1]


@kernel
def _list_keys(slots: Array, keys: Keys) -> None:
    """Free slots write to the last place, which saves a branch that cannot be predicted."""
    for slot in slots:
        keys[np.uint64(slot.number + (slot.key == 0) * (len(keys) - 1))] = slot.key


@kernel
def _number(slots: Array, size: int, keys: Keys, numbers: Ints) -> tuple[int, int]:
    """Number keys until the table is half full; return how many were done, and the new size."""
    for at in range(len(keys)):
        if 2 * size >= len(slots):
            return at, size
        prefetch(slots, home_slot(slots, keys[min(at + LOOKAHEAD, len(keys) - 1)]))
        slot = slots[find_slot(slots, keys[at])]
        if slot.key == 0:
            slot.key, slot.number = keys[at], size
            size += 1
        numbers[at] = slot.number
    return len(keys), size
