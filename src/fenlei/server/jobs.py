"""The routes whose work is long: sorting a file, and the audit.

Each runs a command of fenlei's in a process of its own, where neither its time nor a hostile file can touch answering.
"""

import asyncio
import contextlib
import re
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from fenlei.errors import InputError
from fenlei.live.background import yield_to_others
from fenlei.server.limits import LARGEST_PAGE

_AT_ONCE = 2
_USER_ERROR = 2
_LONGEST_NOTES = 600
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_UPLOAD = {"requestBody": {"content": _BYTES}}


class Upload(BaseModel):
    name: str = Field(description="The file's name, whose ending tells its kind.", min_length=1, max_length=255)
    text_column: str | None = Field(None, pattern="^[^\\x00]*$", max_length=255)
    sheet: str | None = Field(None, pattern="^[^\\x00]*$", max_length=255)
    encoding: str | None = Field(None, pattern="^[^\\x00]*$", max_length=255)
    lines: bool = Field(False, description="Each line of a text file is a document.")

    def options(self) -> list[str]:
        given = {"text-column": self.text_column, "sheet": self.sheet, "encoding": self.encoding}
        return [f"--{name}={value}" for name, value in given.items() if value] + ["--lines"] * self.lines


class ToSort(Upload):
    format: Literal["xlsx", "csv", "jsonl", "parquet"] = "csv"


class ToPickFrom(Upload):
    count: int = Field(50, ge=1, le=LARGEST_PAGE)


def add_jobs(router: APIRouter, model: Path) -> None:
    turns = asyncio.Semaphore(_AT_ONCE)

    @router.post(
        "/v1/files/classify", response_class=Response, responses={200: {"content": _BYTES}}, openapi_extra=_UPLOAD
    )
    async def sort_file(request: Request, asked: Annotated[ToSort, Query()]) -> Response:
        """The file's rows with their labels. The header X-Fenlei-Notes says, percent-encoded, what reading met."""
        async with _saved(request, asked.name) as upload, turns:
            result = upload.parent.parent / f"sorted.{asked.format}"
            _, notes = await _run(
                ["classify", str(model), f"./{upload.name}", f"--output={result}", *asked.options()], upload.parent
            )
            content = await asyncio.to_thread(result.read_bytes)
        headers = {
            "content-disposition": f"attachment; filename={result.name}",
            "x-fenlei-notes": quote(notes[:_LONGEST_NOTES]),
        }
        return Response(content, headers=headers, media_type="application/octet-stream")

    @router.post("/v1/files/unsure", response_model=dict[str, list[dict[str, Any]]], openapi_extra=_UPLOAD)
    async def pick_from_file(request: Request, asked: Annotated[ToPickFrom, Query()]) -> Response:
        """The file's texts that are most worth labelling, as `fenlei audit MODEL FILE --json` gives them."""
        async with _saved(request, asked.name) as upload, turns:
            options = ["--json", f"--top={asked.count}", *asked.options()]
            picks, _ = await _run(["audit", str(model), f"./{upload.name}", *options], upload.parent)
        return Response(picks, media_type="application/json")

    @router.get("/v1/audit", response_model=dict[str, list[dict[str, Any]]])
    async def audit(count: Annotated[int, Query(ge=1, le=LARGEST_PAGE)] = 50) -> Response:
        """Labels that are likely wrong, and other doubts, as `fenlei audit MODEL --json` gives them."""
        async with turns:
            found, _ = await _run(["audit", str(model), "--json", f"--top={count}"], model.parent)
        return Response(found, media_type="application/json")


@contextlib.asynccontextmanager
async def _saved(request: Request, name: str) -> AsyncIterator[Path]:
    """The body as a file, alone in a private folder. Of the name, only what cannot make it a path is kept."""
    harmless = re.sub(r"[^\w.() -]", "_", name)[-60:].lstrip(". ") or "upload"
    with tempfile.TemporaryDirectory(prefix="fenlei-") as folder:
        path = Path(folder, "upload", harmless)
        path.parent.mkdir()
        with path.open("wb") as file:
            async for piece in request.stream():
                file.write(piece)
        yield path


async def _run(arguments: list[str], folder: Path) -> tuple[bytes, str]:
    """A command's output and its notes."""
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", "fenlei", *arguments, cwd=folder, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        yield_to_others(process.pid)
        output, errors = await process.communicate(b"")
    finally:
        if process.returncode is None:
            process.kill()
    notes = errors.decode(errors="replace").strip()
    if process.returncode == _USER_ERROR:
        raise InputError(notes.rpartition("\n")[2].removeprefix("fenlei: "))
    if process.returncode:
        raise ChildProcessError
    return output, notes
