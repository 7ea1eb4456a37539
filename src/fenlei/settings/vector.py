"""The methods of the vector space family, and their settings."""

import re
from dataclasses import dataclass

from fenlei.errors import SettingsError
from fenlei.settings.fields import BOTH, MethodEntry, setting

_PANG = {"analyzer": "words", "merge_names": True, "selection": "mutual-information", "min_documents": 1}
_PANG_WEIGHTS = {**_PANG, "weighting": "tf-idf"}
_PANG_VECTORS = {**_PANG_WEIGHTS, "document_idf": True}
_PANG_COUNTS = {**_PANG, "weighting": "tf", "unit_length": False}
_YIN = {"analyzer": "words", "weighting": "tf", "unit_length": False, "ratio": "inverse", "norm": "projection"}
_REDUCED = {"selection": "information-gain", "per_label": False, "reduct": True}
_GUI = {"analyzer": "statistical", "selection": "mutual-information", "printed_score": True, "reduct_terms": 0}
_GUI_VECTORS = {**_GUI, "weighting": "tf-idf", "document_idf": True, "vote": "sum"}

METHODS = {
    "linear": MethodEntry("fenlei.methods.linear.method:Linear"),
    "knn": MethodEntry("fenlei.methods.vector.knn:Knn", faithful={**_PANG_VECTORS, "neighbours": 200, "vote": "sum"}),
    "centroid": MethodEntry(
        "fenlei.methods.vector.centroid:Centroid", faithful={**_PANG_VECTORS, "square_root": False}
    ),
    "bayes": MethodEntry(
        "fenlei.methods.vector.bayes:Bayes", faithful={**_PANG_COUNTS, "smoothing": 1.0, "prior": True}
    ),
    "flp": MethodEntry("fenlei.methods.vector.flp:Flp", {"weighting": "log-tf", "square_root": False}, _YIN),
    "rough-knn": MethodEntry("fenlei.methods.vector.rough_knn:RoughKnn", _REDUCED, _GUI_VECTORS),
    "maxent": MethodEntry("fenlei.methods.vector.maxent:Maxent", {"cost": 100.0}, _PANG_WEIGHTS),
    "perceptron": MethodEntry("fenlei.methods.vector.perceptron:Perceptron", faithful={**_PANG_WEIGHTS, "margin": 0.0}),
}

_NEAREST = ("knn", "rough-knn")
_INDEXED = (*_NEAREST, "centroid", "bayes", "flp")
_WEIGHTED = (*_INDEXED, "maxent", "perceptron")
_ALL = ("linear", *_WEIGHTED)

WEIGHTINGS = ("binary", "tf", "log-tf", "tf-idf", "log-tf-idf", "smooth-tf-idf", "concentration")
SELECTIONS = (
    "mutual-information",
    "entropy",
    "kl-distance",
    "information-gain",
    "cross-entropy",
    "weight-of-evidence",
    "chi-square",
    "document-frequency",
)
# Those with both a Snowball stemmer and a list of stop words.
_LANGUAGES = tuple("ar ca da de el en es eu fi fr ga hi hu hy id it lt nl no pt ro ru sv tr".split())  # noqa: SIM905
_FILE_NAME = re.compile(r"[^\n,]*\.(txt|dict?|csv|tsv|lst|utf8)|(\.{0,2}|~)/\S+", re.IGNORECASE)


def _has_words(settings: VectorSettings) -> bool:
    return settings.analyzer != "ngrams"


def _selects(settings: VectorSettings) -> bool:
    return settings.selection != "none"


@dataclass(frozen=True)
class VectorSettings:
    cost: float = setting(
        2.0,
        "How closely it follows its training documents: C.",
        between=(1e-4, 1e4),
        methods=("linear", "maxent"),
        tries=(0.5, 8.0, 0.15, 2.0, 30.0, 100.0, 500.0),
    )
    contrast: float = setting(
        1.0,
        "How much more a telling term weighs than a common one; 0 weighs all alike.",
        between=(0, 3),
        methods=("linear",),
        tries=(0.5, 1.5, 0.0, 1.0, 2.0),
    )
    adapt: bool = setting(True, "Try a lower cost and a lower contrast on held-out documents.", methods=("linear",))
    lead: float = setting(
        2.0,
        "How much more the first terms of a text count; only with ngrams and no selection.",
        between=(0, 20),
        methods=("linear",),
        tries=(0.0, 2.0, 6.0),
    )
    blend: float = setting(
        1.0,
        "How much of naive Bayes a fit on short texts starts from; only with one label a document.",
        between=(0, 5),
        methods=("linear",),
        tries=(0.0, 1.0, 2.0),
    )
    lift: float = setting(
        40.0,
        "Raises the scores of labels with fewer documents than about this; only with one label a document.",
        between=(0, 1000),
        methods=("linear",),
        tries=(120.0, 10.0, 40.0, 0.0),
    )
    vocabulary: int = setting(
        4_000_000,
        "The most terms that a fit keeps: those in the most documents.",
        between=(100, 100_000_000),
        methods=("linear",),
    )
    subwords: bool = setting(
        True,
        "Also learn from runs of 3 to 5 letters inside words; only with ngrams and no selection.",
        methods=("linear",),
        tries=BOTH,
    )

    analyzer: str = setting(
        "ngrams",
        "What a term is: units and their pairs, or words, segmented with a dictionary or by statistics.",
        choices=("ngrams", "words", "statistical"),
        methods=_ALL,
        tries=("ngrams", "words"),
    )
    fold_traditional: bool = setting(False, "Read traditional Chinese characters as simplified.", methods=_ALL)
    language: str = setting(
        "en", "Words: the language besides Chinese, for stop words and stems.", choices=_LANGUAGES, methods=_ALL
    )
    dictionary: str = setting("", "Words: your own words, between blanks or commas, to keep whole.", methods=_ALL)
    stop_words: str = setting("", "Words: your own stop words, between blanks or commas.", methods=_ALL)
    stop_list: bool = setting(
        True,
        "Words: drop the usual stop words of Chinese and of the language.",
        methods=_ALL,
        tries=BOTH,
        tried_if=_has_words,
    )
    stemming: bool = setting(True, "Words: cut them to their stems.", methods=_ALL, tries=BOTH, tried_if=_has_words)
    merge_numbers: bool = setting(
        True, "Words: count all numbers as one term.", methods=_ALL, tries=BOTH, tried_if=_has_words
    )
    merge_names: bool = setting(False, "Words: count all Chinese personal names as one term.", methods=_ALL)

    selection: str = setting(
        "none",
        "Keep only the terms that rank best by this score.",
        choices=("none", *SELECTIONS),
        methods=_ALL,
        tries=("none", "chi-square", "information-gain"),
    )
    terms: int = setting(
        3000,
        "Selection: how many terms to keep.",
        between=(1, 1e9),
        methods=_ALL,
        tries=(10_000, 1000, 30_000, 3000, 300),
        tried_if=_selects,
    )
    per_label: bool = setting(
        True, "Selection: keep so many for each label, not overall.", methods=_ALL, tries=BOTH, tried_if=_selects
    )
    min_documents: int = setting(
        5,
        "Selection: terms in fewer documents than this rank last.",
        between=(1, 1e9),
        methods=_ALL,
        tries=(2, 5),
        tried_if=_selects,
    )

    weighting: str = setting(
        "concentration",
        "What a term weighs in a text.",
        choices=WEIGHTINGS,
        methods=_WEIGHTED,
        tries=("concentration", "log-tf-idf", "log-tf", "binary"),
    )
    document_idf: bool = setting(
        False, "Put idf into the training vectors too. Each change then reweighs them all.", methods=_INDEXED
    )

    neighbours: int = setting(
        15, "How many nearest documents vote: K.", between=(1, 1e6), methods=_NEAREST, tries=(30, 7, 60, 15, 3)
    )
    distance: str = setting("cosine", "How nearness is measured.", choices=("cosine", "euclidean"), methods=_NEAREST)
    vote: str = setting(
        "share",
        "A label's score: its share of the neighbours' cubed similarities, or the plain sum.",
        choices=("share", "sum"),
        methods=_NEAREST,
        tries=("share", "sum"),
    )

    smoothing: float = setting(
        0.01,
        "Added to each term's count in each label.",
        between=(1e-9, 1e3),
        methods=("bayes",),
        tries=(0.1, 0.002, 0.03, 0.01, 1.0),
    )
    prior: bool = setting(False, "Favour labels by their share of the documents.", methods=("bayes",), tries=BOTH)
    unit_length: bool = setting(True, "Scale each text's vector to length 1.", methods=("bayes", "flp"), tries=BOTH)

    square_root: bool = setting(
        True, "Take the root of each weight in the label's vector.", methods=("centroid", "flp"), tries=BOTH
    )
    ratio: str = setting(
        "log",
        "What a term in m of n libraries weighs: log((n + 0.1)/m), log(1 + n/m) or 1/m.",
        choices=("log", "shifted-log", "inverse"),
        methods=("flp",),
        tries=("log", "shifted-log", "inverse"),
    )
    norm: str = setting(
        "library",
        "Divide by the length of the whole library, or of its projection on the text.",
        choices=("library", "projection"),
        methods=("flp",),
        tries=("library", "projection"),
    )
    margin: float = setting(
        4.0,
        "Go on correcting until the right label leads by this much.",
        between=(0, 100),
        methods=("perceptron",),
        tries=(1.0, 10.0, 4.0),
    )

    def __post_init__(self) -> None:
        for name in ("dictionary", "stop_words"):
            if _FILE_NAME.fullmatch(value := getattr(self, name)):
                raise SettingsError(
                    f"The setting {name} takes the words themselves, and {value!r} looks like a file's name. "
                    f'Pass its content, as in --set {name}="$(cat FILE)".'
                )
            if value and self.analyzer == "ngrams" and not self._presets_an_analyzer():
                raise SettingsError(
                    f"The setting {name} has no effect on ngrams. Set analyzer=words, or leave it empty."
                )

    def _presets_an_analyzer(self) -> bool:
        """Settings pass through a state that has the new method's name, but not yet its presets."""
        general = vars(self)
        entry = METHODS.get(general["method"], MethodEntry(""))
        return "analyzer" in {**entry.defaults, **(entry.faithful or {} if general["faithful"] else {})}
