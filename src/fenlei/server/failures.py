"""Errors as responses."""

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from fenlei.errors import ConflictError, FenleiError, FrozenError, NotFoundError, StoreError
from fenlei.server.limits import LARGEST_BODY
from fenlei.server.messages import Json

EXPECTED = (FenleiError, HTTPException, RequestValidationError, ValidationError)
TOO_LARGE = f"The request is over the limit of {LARGEST_BODY // 1_000_000} MB. Send it in parts."

_STATUSES: dict[type, int] = {FrozenError: 403, NotFoundError: 404, ConflictError: 409, StoreError: 503}
_PLAINER = {404: "There is no such route. /openapi.json lists them.", 413: TOO_LARGE}


def refusal(status: int, message: str) -> Response:
    return Json({"error": message}, status)


async def response_to(_: Request | None, error: Exception) -> Response:
    if isinstance(error, FenleiError):
        return refusal(_STATUSES.get(type(error), 422), str(error))
    if isinstance(error, HTTPException):
        return Json({"error": _PLAINER.get(error.status_code, error.detail)}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        if isinstance(first.get("input"), bytes):
            return refusal(422, "The body must be JSON. Send it with Content-Type: application/json.")
        place = ".".join(map(str, first["loc"]))[:200] or "body"
        return refusal(422, f"{place}: {first['msg']}. /openapi.json describes the request.")
    return refusal(500, "The server met a fault of its own. Its log says where.")
