"""Keeping other web sites and other users away from the explorer, which has no passwords."""

import os
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dvindex.web.local_users import owners

# Any port will do, so that a tunnel can forward the explorer under another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_CONSOLE_PATHS = ("/sql", "/csv/sql")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # an ingest may change any page
}


def _refusal(path: str, headers: Headers) -> str | None:
    host = headers.get("host", "")
    if not _OWN_HOST.fullmatch(host):
        return "The explorer answers only at 127.0.0.1 or localhost."
    origin = f"http://{host}"
    if headers.get("origin", origin) != origin:
        return "The explorer answers no requests from other sites."
    from_here = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    if from_here and headers.get("referer", f"{origin}/").startswith(f"{origin}/"):
        return None
    if path.rstrip("/") in _CONSOLE_PATHS:
        return "Another site cannot run a query. If you trust this one, paste its address into a new tab."
    if headers.get("sec-fetch-dest", "document") != "document":
        return "Other sites can link to the explorer, but cannot load from it."
    return None


def _is_another_user(scope: Scope) -> bool:
    """Root can read the index anyway, and containers forward their ports as root."""
    client, server = scope.get("client"), scope.get("server")
    users = owners(client[1], server[1]) if client and server else set()
    return any(user not in (0, os.getuid()) for user in users)


class Guard:
    def __init__(self, app: ASGIApp, all_users: bool) -> None:
        self.app, self.all_users = app, all_users

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = _refusal(scope["path"], Headers(scope=scope)) if scope["type"] == "http" else None
        if not self.all_users and _is_another_user(scope):
            refusal = "This explorer is another user's. They can share it, as `dvindex serve -h` explains."
        await (PlainTextResponse(refusal, 403) if refusal else self.app)(scope, receive, send_with_headers)
