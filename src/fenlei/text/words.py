"""The `words` analyzer: segmented words without stop words, with numbers and names merged, and stemmed."""

import dataclasses
import functools
import itertools
import threading
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import regex
import Stemmer  # type: ignore[import-not-found]
import stopwordsiso
import xxhash

from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer
from fenlei.text.batch import Batch
from fenlei.text.ngrams import WORD
from fenlei.text.spans import TermSpans, term_spans

NUMBER, NAME = "<number>", "<name>"

_IN_WORD = r"[\p{L}\p{M}\p{N}]"
# A decimal point, an apostrophe and an invisible joiner stay inside their word.
_JOINER = r"(?<=\d)[.,．](?=\d)|(?<=\p{Latin})['’](?=\p{Latin})|[\xad\u200c\u200d\u2060]"
_HAN = regex.compile(r"\p{Han}")
_OTHER_LETTER = regex.compile(r"[^\p{Han}\p{ASCII}]")
_STRETCH = regex.compile(r"\p{Han}+|\P{Han}+")
_NUMERAL = regex.compile(r"[\d.,]+|[〇零一二两三四五六七八九十百千万亿]+")
_LIST_ENTRY = regex.compile(r"[^\s,，、\ufeff\p{Cs}]+")
_PLAIN = str.maketrans("’", "'", "\xad\u200c\u200d\u2060")
_NAME_TAGS = frozenset({"nr", "nrfg", "nrt"})
_REMEMBERED_WORDS = 2**18
# Punctuation never counts here. It stands in for a text of stop words, which is unknown but not empty.
_NO_WORDS = "."


@dataclass(frozen=True)
class Words(Analyzer):
    """Each word is rewritten as a run of letters, which the scanner takes for one unit."""

    kinds = 1 << WORD

    language: str = "en"
    dictionary: str = ""
    stop_words: str = ""
    stop_list: bool = True
    stemming: bool = True
    merge_numbers: bool = True
    merge_names: bool = False

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(*(getattr(settings, field.name) for field in dataclasses.fields(Words)))

    def rewrite(self, batch: Batch) -> Batch:
        return Batch.of([self.rewritten(text) for text in batch.texts])

    def spans(self, text: str) -> TermSpans:
        located = [(self._token(word), start, stop) for word, start, stop in self._located(text)]
        tokens, starts, stops = zip(*located or [("", 0, 0)], strict=True)
        found = term_spans("".join(tokens) or self.rewritten(text))
        ends = np.cumsum(list(map(len, tokens)))[:-1]
        first, last = ends.searchsorted(found.starts, "right"), ends.searchsorted(found.stops - 1, "right")
        return found._replace(starts=np.array(starts)[first], stops=np.array(stops)[last])

    def spelling(self, passage: str) -> str:
        word = _normal(self.folded(passage))
        if self.merge_names and self.cut(word) == [NAME]:
            return NAME
        return NUMBER if self._term(word) == NUMBER else word

    def libraries(self) -> list[str]:
        return [*super().libraries(), "rjieba", "PyStemmer", "stopwordsiso"]

    def segment(self, run: str) -> Iterable[tuple[str, str]]:
        """A run of letters with Han among them, as words that add up to it, each with its jieba tag or ""."""
        segmenter = _segmenter(self._own_words)
        return segmenter.tag(run) if self.merge_names else zip(segmenter.cut(run), itertools.repeat(""))

    def cut(self, text: str) -> list[str]:
        """The text's words, stop words too."""
        words = []
        for run in self._runs.findall(self.folded(text)):
            if run.isascii():
                words.append(run.lower())
            else:
                words += [NAME if tag in _NAME_TAGS else word for word, tag in self._pieces(_normal(run))]
        return words

    def _located(self, text: str) -> Iterator[tuple[str, int, int]]:
        for match in self._runs.finditer(self.folded(text)):
            run, (start, stop) = _normal(match[0]), match.span()
            done = 0
            for word, tag in self._pieces(run):
                # Where normalising changed the run's length, offsets inside it are in proportion.
                first, done = start + done * (stop - start) // len(run), done + len(word)
                yield NAME if tag in _NAME_TAGS else word, first, start - (-done * (stop - start) // len(run))

    def _pieces(self, run: str) -> Iterable[tuple[str, str]]:
        if run not in self._own_words and _HAN.search(run):
            if _OTHER_LETTER.search(run):  # The segmenter would cut café or 한국 into letters.
                stretches = _STRETCH.findall(run)
                return [piece for stretch in stretches for piece in self._pieces(stretch)]
            return self.segment(run)
        return [(run, "")] if run else []

    def rewritten(self, text: str) -> str:
        return "".join(map(self._token, self.cut(text))) or (_NO_WORDS if text.strip() else "")

    def _term(self, word: str) -> str:
        """What a word counts as; nothing for a stop word."""
        if word in self._own_stop_words:
            return ""
        if word in self._own_words or word == NAME:
            return word
        if self.merge_numbers and _NUMERAL.fullmatch(word):
            return NUMBER
        if word in self._usual_stop_words or not any(map(str.isalnum, word)):
            return ""
        with _stemming:
            return str(_stemmer(self.language).stemWord(word)) if self.stemming else word

    @functools.cached_property
    def _token(self) -> Callable[[str], str]:
        @functools.lru_cache(_REMEMBERED_WORDS)
        def token(word: str) -> str:
            term = self._term(word)
            return term and xxhash.xxh3_64_hexdigest(term.encode()) + " "

        return token

    @functools.cached_property
    def _runs(self) -> regex.Pattern[str]:
        """Runs of letters. The user's words with other signs in them, as C++ has, are found first."""
        signed = sorted(word for word in self._own_words if not regex.fullmatch(f"{_IN_WORD}+", word))
        if not signed:
            return regex.compile(f"(?:{_IN_WORD}+|{_JOINER})+")
        own = r"(?<![a-z](?=[a-z]))\L<own>"
        return regex.compile(f"{own}|(?:(?!{own}){_IN_WORD}|{_JOINER})+", regex.IGNORECASE, own=signed)

    @functools.cached_property
    def _own_words(self) -> frozenset[str]:
        """A jieba dictionary also lists frequencies, which are no words."""
        return frozenset(word for word in self._listed(self.dictionary) if not word.isdigit())

    @functools.cached_property
    def _own_stop_words(self) -> frozenset[str]:
        return self._listed(self.stop_words)

    @functools.cached_property
    def _usual_stop_words(self) -> frozenset[str]:
        return self._listed(" ".join(stopwordsiso.stopwords(["zh", self.language])) if self.stop_list else "")

    def _listed(self, words: str) -> frozenset[str]:
        return frozenset(_LIST_ENTRY.findall(_normal(self.folded(words))))


def _normal(text: str) -> str:
    normal = unicodedata.normalize("NFKC", text).casefold()
    return normal if normal.isalnum() else normal.translate(_PLAIN)


# A stemmer keeps its word in a buffer of its own.
_stemming = threading.Lock()
_stemmer = functools.cache(Stemmer.Stemmer)


@functools.lru_cache(4)
def _segmenter(own_words: frozenset[str]) -> Any:
    import rjieba  # It loads its dictionary, which text without Han does without.

    if not own_words:
        return rjieba
    segmenter = rjieba.Jieba()
    for word in sorted(own_words):
        segmenter.add_word(word, segmenter.suggest_freq(word), "n")
    return segmenter
