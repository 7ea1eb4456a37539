"""The review page: one document with its style and scripts inside, which may load nothing else."""

import base64
import functools
import hashlib
from importlib import resources

from starlette.responses import HTMLResponse

_SCRIPTS = ("strings.js", "common.js", "trying.js", "queue.js", "sorting.js", "browsing.js", "start.js")


def page(status: int = 200) -> HTMLResponse:
    html, policy = _assembled()
    return HTMLResponse(html, status, {"content-security-policy": policy, "referrer-policy": "same-origin"})


@functools.cache
def _assembled() -> tuple[str, str]:
    def read(name: str) -> str:
        return resources.files(__name__).joinpath(name).read_text("utf-8")

    def allowed(source: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"

    style, script = read("style.css"), "\n".join(map(read, _SCRIPTS))
    html = read("index.html").replace("<style></style>", f"<style>{style}</style>")
    policy = (
        f"default-src 'none'; script-src {allowed(script)}; style-src {allowed(style)}; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return html.replace("<script></script>", f'<script type="module">{script}</script>'), policy
