"""The table that gives each code point its folded hash and its part in a text.

A letter's hash is the sum of the hashes of its base and its marks. So composed and decomposed
spellings agree, whatever the order of the marks, and no text needs normalising first.
"""

import functools
import unicodedata

import numpy as np

from fenlei.compute.arrays import Array, Keys

# The low bits of an entry hold one of these roles, the other bits its hash.
BLANK = 0
LETTER = 1  # Of a spaced script, digits too: a run of them is a word.
SYMBOL = 2  # A unit by itself: a Han character, an emoji.
SYLLABLE = 3  # Likewise, but carrying less: kana, Thai, Hangul. These also form trigrams.
PUNCTUATION = 4  # Likewise, but no sign that a text is in a known language.
MARK = 5  # Adds its hash, which is zero if it is invisible, to the letter before it.
EXPANSION = 6  # Stands for several letters, as ß does. Its other bits say where they are in the table.
ROLE_BITS = 3
ROLE_MASK = np.uint64(2**ROLE_BITS - 1)
HASH_MASK = ~ROLE_MASK

LONGEST_EXPANSION = 3
# Nothing above Han's third plane is visible: it all shares this entry.
LAST_CODE = 0x33480

_HAN = [(0x3400, 0xA000), (0x20000, 0x2F800), (0x30000, LAST_CODE)]
_HANGUL = (0xAC00, 0xD7A4)
_WITHOUT_FOLDS = [*_HAN, _HANGUL, (0xD800, 0xF900), (0x17000, 0x18D00), (0x2FA20, 0x30000)]
_UNSPACED_SIGNS = [(0x3005, 0x3008), (0x3021, 0x303D), (0xA000, 0xA4D0), (0xF900, 0xFB00)]
_UNSPACED_SYLLABLES = [
    (0x0E00, 0x10A0),  # Thai, Lao, Tibetan, Myanmar
    (0x1100, 0x1160),  # Hangul's initials, and so its syllables. Its words take too many endings to be units.
    (0x1780, 0x1800),  # Khmer
    (0x1950, 0x1AB0),  # Tai scripts, Buginese
    (0x1B00, 0x1B80),  # Balinese
    (0x3040, 0x3130),  # kana, bopomofo
    (0xA980, 0xAA80),  # Javanese, Cham, Myanmar's extensions
]
_JAMO_VOWELS_AND_FINALS = (0x1160, 0x1200)
_VARIATION_SELECTORS = (0xFE00, 0xFE10)
# Writers mostly leave these out: Hebrew's and Arabic's vowel marks, and the tatweel, which only stretches a word.
_OPTIONAL_MARKS = [*range(0x5B0, 0x5BE), 0x5BF, 0x5C1, 0x5C2, 0x5C7, 0x640, *range(0x64B, 0x653), 0x670]
_ZERO_WIDTH_SPACE = 0x200B
_ROLE_OF_CATEGORY = {"L": LETTER, "N": LETTER, "M": MARK, "P": PUNCTUATION, "Z": BLANK, "Cc": BLANK, "Cf": MARK}


@functools.cache
def fold_table() -> Keys:
    """An entry for each code point up to `LAST_CODE`, and after them the expansions."""
    listed = np.ones(LAST_CODE, bool)
    for start, stop in _WITHOUT_FOLDS:
        listed[start:stop] = False
    codes = np.flatnonzero(listed)
    characters = codes.astype("<u4").tobytes().decode("utf-32-le")
    plain = _unfolded_entries(codes, characters)
    table = plain.copy()
    table[slice(*_HANGUL)] = _hangul_entries(plain)

    expansions: list[int] = []
    for character in characters:
        folded = unicodedata.normalize("NFKD", character).casefold()
        if folded != character:
            letters = _letters([plain.item(ord(part)) for part in unicodedata.normalize("NFKD", folded)])
            if len(letters) == 1:
                table[ord(character)] = letters[0]
            # Thai's ำ stays whole: it would begin with a mark, and an expansion holds letters only.
            elif len(letters) <= LONGEST_EXPANSION and letters[0] % 2**ROLE_BITS != MARK:
                table[ord(character)] = (len(table) + len(expansions)) << ROLE_BITS | EXPANSION
                expansions += [*letters, 0]
    return np.concatenate([table, np.array(expansions, np.uint64)])


def _unfolded_entries(codes: Array, characters: str) -> Keys:
    categories = list(map(unicodedata.category, characters))
    role_of = {name: _ROLE_OF_CATEGORY.get(name, _ROLE_OF_CATEGORY.get(name[0], SYMBOL)) for name in set(categories)}
    roles = np.full(LAST_CODE + 1, SYMBOL, np.uint64)
    roles[codes] = np.frombuffer(bytes(map(role_of.__getitem__, categories)), np.uint8)
    for role, ranges in ((SYMBOL, _UNSPACED_SIGNS), (SYLLABLE, _UNSPACED_SYLLABLES)):
        for start, stop in ranges:
            block = roles[start:stop]
            block[block == LETTER] = role
    roles[slice(*_JAMO_VOWELS_AND_FINALS)] = MARK

    entries = _splitmix64(np.arange(1, LAST_CODE + 2, dtype=np.uint64)) & HASH_MASK | roles
    invisible = [code for code, name in zip(codes.tolist(), categories, strict=True) if name == "Cf"]
    entries[[*invisible, *_OPTIONAL_MARKS, *range(*_VARIATION_SELECTORS), LAST_CODE]] = MARK
    entries[roles == BLANK] = entries[_ZERO_WIDTH_SPACE] = entries[ord(" ")] & HASH_MASK
    return entries


def _hangul_entries(plain: Keys) -> Keys:
    """Each syllable as the sum of its jamo (The Unicode Standard, section 3.12)."""
    initials, vowels = plain[0x1100:0x1113], plain[0x1161:0x1176] & HASH_MASK
    finals = plain[0x11A7:0x11C3] & HASH_MASK
    finals[0] = 0
    return (initials[:, None, None] + vowels[:, None] + finals).ravel()


def _letters(entries: list[int]) -> list[int]:
    letters = entries[:1]
    for entry in entries[1:]:
        if entry % 2**ROLE_BITS == MARK:
            letters[-1] = (letters[-1] + entry - MARK) % 2**64
        else:
            letters.append(entry)
    return letters


def _splitmix64(numbers: Keys) -> Keys:
    mixed = numbers * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ mixed >> np.uint64(31)
