"""The routes that show and change the training set."""

import dataclasses
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query
from starlette.convertors import PathConvertor, register_url_convertor

from fenlei.classifier import Classifier
from fenlei.document import Document
from fenlei.errors import InputError
from fenlei.server import messages
from fenlei.server.limits import LARGEST_PAGE
from fenlei.server.messages import BatchCounts, Changed, Count, Imported, LabelCounts, Listing, Removed, Stored, Summary

_ONE = "/v1/documents/{id:anything}"


class _Anything(PathConvertor):
    regex = "(?s:.*)"  # The usual one would take the id "a\n" for "a".


register_url_convertor("anything", _Anything())


def add_browsing(router: APIRouter, model: Classifier, *, read_only: bool) -> None:
    @router.get("/v1/model")
    def summary() -> Summary:
        settings = model.settings
        return Summary(
            name=model.path.name if model.path else "",
            documents=len(model),
            method=settings.method,
            multi_label=bool(settings.multi_label),
            hierarchy=settings.hierarchy,
            read_only=read_only,
        )

    @router.get("/v1/labels")
    def labels() -> LabelCounts:
        return LabelCounts(labels=_counts(model.label_counts))

    @router.get("/v1/batches")
    def batches() -> BatchCounts:
        return BatchCounts(batches=_counts(model.batch_counts))

    @router.get("/v1/documents")
    def search(
        q: Annotated[str, Query(description="Words in the text, or an id.")] = "",
        label: str | None = None,
        batch: str | None = None,
        skip: Annotated[int, Query(ge=0, le=10**12)] = 0,
        count: Annotated[int, Query(ge=1, le=LARGEST_PAGE)] = 50,
    ) -> Listing:
        """The most recently changed first."""
        found = model.search(q, label=label, batch=batch, skip=skip, count=count + 1)
        return Listing(documents=list(map(Stored.of, found[:count])), more=len(found) > count)

    @router.post("/v1/lookup")
    def look_up(asked: messages.Text) -> Listing:
        """The documents that have exactly this text."""
        return Listing(documents=list(map(Stored.of, model.copies(asked.text))))

    @router.get(_ONE)
    def get(id: str) -> Stored:
        return Stored.of(model.get(id), None)


def add_editing(router: APIRouter, model: Classifier, *, read_only: bool) -> None:
    async def may_change() -> None:
        if read_only and not model.frozen:  # An export refuses in its own words.
            raise HTTPException(403, "This server is read-only. Start it without --read-only to change the model.")

    changes = [Depends(may_change)]

    @router.post("/v1/documents", dependencies=changes)
    def add(asked: messages.NewDocuments) -> Imported:
        """All or none. Known documents stay as they are unless `replace` is set."""
        documents = (
            Document(one.text, one.labels, one.id, one.weight, asked.batch, f"documents[{index}]")  # type: ignore[arg-type]
            for index, one in enumerate(asked.documents)
        )
        return Imported(**dataclasses.asdict(model.add_documents(documents, replace=asked.replace)))

    @router.post("/v1/corrections", dependencies=changes)
    def correct(asked: messages.Correction) -> Changed:
        """A person's correction of any text. It is stored with a weight that makes it stick."""
        return Changed(id=model.correct(asked.text, asked.labels))

    @router.patch("/v1/documents", dependencies=changes, name="relabel_by_query")
    @router.patch(_ONE, dependencies=changes)
    def relabel(id: str, asked: messages.Relabelling) -> Changed:
        """A person's correction of a stored document. Clients drop the ids . and .. from a path, but not a query."""
        model.relabel(id, asked.labels)
        return Changed(id=id)

    @router.delete(_ONE, dependencies=changes)
    def remove(id: str) -> Removed:
        return Removed(removed=model.remove(id))

    @router.delete("/v1/documents", dependencies=changes)
    def remove_several(
        id: Annotated[list[str] | None, Query(description="It may be repeated.")] = None,
        batch: Annotated[list[str] | None, Query(max_length=1, description="Remove what it inserted.")] = None,
        label: Annotated[list[str] | None, Query(max_length=1, description="Strip it from every document.")] = None,
    ) -> Removed:
        """Give one of the three. Documents that are left with no label are removed."""
        match id, batch, label:
            case list(ids), None, None:
                return Removed(removed=model.remove(*ids))
            case None, [name], None:
                return Removed(removed=model.remove_batch(name))
            case None, None, [name]:
                return Removed(removed=model.remove_label(name))
        raise InputError("Say what to remove in one way: id, batch or label.")


def _counts(counts: dict[str, int]) -> list[Count]:
    return [Count(name=name, documents=count) for name, count in counts.items()]
