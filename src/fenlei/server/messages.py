"""The bodies of requests and responses. The OpenAPI spec is made from them."""

import json
from typing import Annotated, Any, Self

from fastapi.responses import JSONResponse
from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from fenlei.document import HEAVIEST, LIGHTEST, Document
from fenlei.server.limits import EXCERPT, LARGEST_BATCH, LARGEST_PAGE

Name = str | int
Labels = Annotated[list[Name] | Name, Field(validation_alias=AliasChoices("labels", "label"))]


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        # A lone surrogate has no UTF-8, and its Python escape is also its JSON escape.
        return json.dumps(content, ensure_ascii=False, allow_nan=False).encode("utf-8", "backslashreplace")


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Texts(_Request):
    texts: list[str] = Field(max_length=LARGEST_BATCH, fail_fast=True)
    top: int | None = Field(None, ge=1, le=1_000_000, description="Give the probabilities of only this many labels.")


class Text(_Request):
    text: str


class ToExplain(Text):
    label: Name | None = Field(None, description="By default the best one.")
    passages: int = Field(50, ge=0, le=LARGEST_PAGE)
    neighbours: int = Field(5, ge=0, le=100)


class Relabelling(_Request):
    labels: Labels


class Correction(Text, Relabelling):
    pass


class NewDocument(Correction):
    id: Name | None = Field(None, description="By default a hash of the text.")
    weight: float = Field(1.0, ge=LIGHTEST, le=HEAVIEST)


class NewDocuments(_Request):
    documents: list[NewDocument] = Field(max_length=LARGEST_BATCH, fail_fast=True)
    batch: str | None = None
    replace: bool = Field(False, description="Overwrite known documents.")


class Error(BaseModel):
    error: str


class Answer(BaseModel):
    label: str | None = Field(description="Null when the model abstains.")
    labels: list[str]
    probabilities: dict[str, float] = Field(description="Best first.")
    reason: str | None = Field(description="Why it abstains.")


class NumberedAnswer(Answer):
    id: str = Field(description="The text's place in the request, from 1.")


class Answers(BaseModel):
    predictions: list[NumberedAnswer]


class Passage(BaseModel):
    start: int = Field(description="In code points.")
    end: int
    text: str
    weight: float


class Neighbour(BaseModel):
    id: str
    labels: list[str]
    similarity: float
    text: str


class Explained(Answer):
    explained: str | None
    score: float
    base: float
    passages: list[Passage]
    neighbours: list[Neighbour]
    shaded: list[tuple[str, float]] = Field(description="The text in runs, from -1 (against) to 1 (for).")


class Stored(BaseModel):
    id: str | None
    text: str = Field(description=f"In a list, only its first {EXCERPT} characters.")
    length: int
    labels: list[str]
    weight: float
    batch: str | None

    @classmethod
    def of(cls, document: Document, length: int | None = EXCERPT) -> Self:
        text, labels, id, weight, batch, _ = document
        return cls(id=id, text=text[:length], length=len(text), labels=list(labels), weight=weight, batch=batch)


class Listing(BaseModel):
    documents: list[Stored]
    more: bool = False


class Imported(BaseModel):
    ids: list[str]
    added: int
    repeated: int = Field(description="Already there with the same labels.")
    replaced: int
    differing: int = Field(description="Already there with other labels, and left so.")
    conflicting: int = Field(description="Added, though the request gave the same text other labels before.")
    outdated: int = Field(description="Retired earlier, and left out. `replace` brings them back.")
    retired: list[str] = Field(description="The ids that the settings `keep_last` and `max_age` removed.")


class Changed(BaseModel):
    id: str


class Removed(BaseModel):
    removed: int


class Count(BaseModel):
    name: str
    documents: int


class LabelCounts(BaseModel):
    labels: list[Count]


class BatchCounts(BaseModel):
    batches: list[Count]


class Summary(BaseModel):
    name: str
    documents: int
    method: str
    multi_label: bool
    hierarchy: str
    read_only: bool
