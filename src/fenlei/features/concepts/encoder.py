"""A sentence encoder, which is loaded only when a text has no vector yet."""

import functools
import logging
import threading
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.document import digest_of, encode_text
from fenlei.errors import SettingsError
from fenlei.features.concepts.shelves import PROBE_KEY, Shelf, shelves

_PROBE = "Is this the same encoder? 还是同一个编码器吗？"
_SAME = 0.999  # The least cosine between two machines' vectors of it.
_STORED = np.dtype("<f2")
_MOST_REMEMBERED = 50_000
# Encoders read some hundred tokens. Cutting first spares their tokenizer the rest.
_LONGEST_TEXT = 10_000
# An encoder's own configuration could ask for kernels from the hub, or for weights that are unpickled.
_NO_CODE = {
    "attn_implementation": None,
    "experts_implementation": None,
    "use_kernels": False,
    "kernel_config": None,
    "allow_all_kernels": False,
    "weights_only": True,
}


class Encoder:
    def __init__(self, name: str) -> None:
        self.name = name
        self._recent = OrderedDict[bytes, bytes]()
        # A tokenizer cannot be shared, and one call of the network uses every core anyway.
        self._encoding = threading.RLock()

    def vectors(self, texts: Sequence[str]) -> Floats:
        """Of length 1, for one text or more."""
        digests = [digest_of(encode_text(text)) for text in texts]
        found = self.stored_forms(dict(zip(digests, texts, strict=True)))
        return np.frombuffer(b"".join(map(found.__getitem__, digests)), _STORED).reshape(len(texts), -1).astype("f4")

    def stored_forms(self, texts: Mapping[bytes, str]) -> dict[bytes, bytes]:
        """By digest."""
        found: dict[bytes, bytes] = {}
        for shelf in shelves():
            found |= shelf.get(self.name, [digest for digest in texts if digest not in found])
        if len(found) < len(texts):
            with self._encoding:
                found |= self._encoded({digest: text for digest, text in texts.items() if digest not in found})
        return found

    def probe(self) -> bytes:
        with self._encoding:
            return self._probe.tobytes()

    def made(self, shelf: Shelf) -> bool:
        """False if the shelf's vectors under this name are those of another encoder."""
        kept = shelf.get(self.name, [PROBE_KEY]).get(PROBE_KEY)
        if kept is None:
            return True
        old, new = (np.frombuffer(vector, _STORED).astype(float) for vector in (kept, self.probe()))
        return len(old) == len(new) and bool(old @ new >= _SAME * (new @ new))

    def forget(self) -> None:
        with self._encoding:
            self._recent.clear()

    def _encoded(self, texts: dict[bytes, str]) -> dict[bytes, bytes]:
        found = {digest: self._recent[digest] for digest in texts if digest in self._recent}
        if missing := [digest for digest in texts if digest not in found]:
            for shelf in shelves():
                if not self.made(shelf):
                    raise SettingsError(
                        f"The encoder {self.name} has changed since {shelf.name} was built. Rebuild that model."
                    )
            fresh = dict(zip(missing, map(bytes, self._run([texts[digest] for digest in missing])), strict=True))
            found |= fresh
            self._recent |= fresh
            while len(self._recent) > _MOST_REMEMBERED:
                self._recent.popitem(last=False)
        return found

    @functools.cached_property
    def _probe(self) -> Array:
        return self._run([_PROBE])[0]

    def _run(self, texts: list[str]) -> Array:
        # The tokenizer refuses lone surrogates.
        texts = [text[:_LONGEST_TEXT].encode(errors="replace").decode() for text in texts]
        vectors = self._network.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return np.nan_to_num(vectors).astype(_STORED)

    @functools.cached_property
    def _network(self) -> Any:
        try:
            from sentence_transformers import SentenceTransformer
            from transformers.utils.logging import disable_progress_bar
        except ImportError as error:
            raise SettingsError(
                f"The encoder {self.name} needs {error.name}. In fenlei's folder, run: pip install '.[concepts]'"
                " (concepts=lsa needs nothing)."
            ) from error
        logging.getLogger("fenlei").info("Loading the encoder %s.", self.name)
        disable_progress_bar()
        try:
            return SentenceTransformer(self.name, trust_remote_code=False, model_kwargs=dict(_NO_CODE))
        except Exception as error:  # Each library beneath it has errors of its own.
            cause = str(error).strip().partition("\n")[0].partition(". ")[0].rstrip(".")
            raise SettingsError(
                f"Cannot load the encoder {self.name} ({cause}). "
                "Set concepts to lsa, or to the hub name or folder of an encoder that needs no code of its own."
            ) from error


@functools.cache
def encoder_named(name: str) -> Encoder:
    return Encoder(name)
