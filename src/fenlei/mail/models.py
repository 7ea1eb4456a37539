"""What the filter needs of a model, whether that is a folder or a server."""

import contextlib
import http.client
import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Protocol
from urllib.parse import urlencode, urlsplit

from fenlei.errors import FenleiError, InputError, NotFoundError

if TYPE_CHECKING:
    from fenlei.classifier import Classifier

_PATIENCE = 120  # Seconds; learning may wait for a refit.

Known = dict[str, list[str]]  # Documents' labels, by id.


class MailModel(Protocol):
    def answer(self, text: str) -> Mapping[str, Any]:
        """A row as `fenlei classify` gives it."""

    def known(self, id: str, text: str) -> Known:
        """The documents with this id or this text."""

    def add(self, id: str, text: str, label: str) -> None: ...

    def relabel(self, id: str, label: str) -> None: ...

    def remove(self, ids: list[str]) -> None: ...


class Local:
    def __init__(self, model: Classifier) -> None:
        self._model = model

    def answer(self, text: str) -> Mapping[str, Any]:
        return self._model.classify(text).to_dict()

    def known(self, id: str, text: str) -> Known:
        documents = self._model.copies(text)
        with contextlib.suppress(NotFoundError):
            documents.append(self._model.get(id))
        return {str(document.id): list(document.labels) for document in documents}

    def add(self, id: str, text: str, label: str) -> None:
        self._model.add(text, label, id=id, replace=True)

    def relabel(self, id: str, label: str) -> None:
        self._model.relabel(id, label)

    def remove(self, ids: list[str]) -> None:
        self._model.remove(*ids)


class Remote:
    """It follows no redirect and uses no proxy, so mail goes nowhere but to the address given."""

    def __init__(self, url: str, token: str | None) -> None:
        self._address = urlsplit(url if "://" in url else f"http://{url}")
        if self._address.scheme not in ("http", "https") or not self._address.hostname:
            raise InputError(f"{url} is not a server's address. Write it like http://127.0.0.1:8000.")
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def answer(self, text: str) -> Mapping[str, Any]:
        return self._ask("POST", "/v1/classify", {"texts": [text]})["predictions"][0]

    def known(self, id: str, text: str) -> Known:
        documents = self._ask("POST", "/v1/lookup", {"text": text})["documents"]
        with contextlib.suppress(NotFoundError):
            documents.append(self._ask("GET", f"/v1/documents/{id}"))
        return {document["id"]: document["labels"] for document in documents}

    def add(self, id: str, text: str, label: str) -> None:
        self._ask("POST", "/v1/documents", {"documents": [{"id": id, "text": text, "labels": label}], "replace": True})

    def relabel(self, id: str, label: str) -> None:
        self._ask("PATCH", f"/v1/documents?{urlencode({'id': id})}", {"labels": label})

    def remove(self, ids: list[str]) -> None:
        self._ask("DELETE", f"/v1/documents?{urlencode({'id': ids}, doseq=True)}")

    def _ask(self, method: str, route: str, body: object = None) -> Any:
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode("utf-8", "backslashreplace")
        with self._connection() as connection:
            connection.request(method, self._address.path.rstrip("/") + route, content, self._headers)
            response = connection.getresponse()
            answer = json.load(response)
        if response.status != http.HTTPStatus.OK:
            kind = NotFoundError if response.status == http.HTTPStatus.NOT_FOUND else FenleiError
            raise kind(f"The server refused: {answer['error']}")
        return answer

    @contextlib.contextmanager
    def _connection(self) -> Iterator[http.client.HTTPConnection]:
        address = self._address
        kind = http.client.HTTPSConnection if address.scheme == "https" else http.client.HTTPConnection
        try:
            with contextlib.closing(kind(address.netloc, timeout=_PATIENCE)) as connection:
                yield connection
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise FenleiError(f"No answer from {address.netloc} ({cause}). Check that `fenlei serve` runs.") from None
