"""The explorer's routes, and what becomes of errors."""

import mimetypes
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dvindex.api.index import Index
from dvindex.core.errors import BusyError, DvindexError, UnknownWordError
from dvindex.web import console, corpus, sentences, words
from dvindex.web.downloads import TABLES, download
from dvindex.web.guard import Guard
from dvindex.web.rendering import render
from dvindex.web.visit import Row, Site, Visit, collected_notes

# Each path's template, and the function that fills it.
PAGES: dict[str, tuple[str, Callable[[Visit], Row]]] = {
    "/": ("overview.html", corpus.overview_page),
    "/word": ("word.html", words.word_page),
    "/sketch": ("sketch.html", words.sketch_page),
    "/vector": ("vector.html", words.vector_page),
    "/compare": ("compare.html", words.compare_page),
    "/examples": ("examples.html", sentences.examples_page),
    "/sentence": ("sentence.html", sentences.sentence_page),
    "/shift": ("shift.html", corpus.shift_page),
    "/sql": ("console.html", console.console_page),
}
_LONGEST_WAIT = 4.0  # seconds; a page that says "busy" and tries again is kinder than a blank one

Answer = Callable[[Visit, list[str]], Response]


def _page(visit: Visit, notes: list[str]) -> Response:
    template, fill = PAGES[visit.path]
    visit.site.info()
    content = fill(visit)
    # The pages show a word's other parts of speech as links.
    shown = [note for note in dict.fromkeys(notes) if not note.startswith("Using ")]
    return HTMLResponse(render(template, visit, notes=shown, **content), 400 if "failure" in content else 200)


def _completions(visit: Visit, _: list[str]) -> Response:
    return JSONResponse(visit.index.complete(visit.text("prefix") or "", where=visit.where))


def _problem(visit: Visit, status: int, title: str, message: str, suggestions: Sequence[str] = ()) -> Response:
    return HTMLResponse(render("problem.html", visit, title=title, message=message, suggestions=suggestions), status)


def _visit(request: Request) -> Visit:
    return Visit(request.app.state.site, request.scope["path"], request.query_params)


def _route(path: str, answer: Answer) -> Route:
    def endpoint(request: Request) -> Response:
        visit = _visit(request)
        try:
            # One opening serves all of a request's calls, and they all see one state of the index.
            with collected_notes() as notes, visit.index.database.reading():
                return answer(visit, notes)
        except BusyError:
            message = "Another program is updating it. This page will load by itself when that has finished."
            response = _problem(visit, 503, "The index is busy", message)
            response.headers.update({"Refresh": "2", "Retry-After": "2"})
            return response
        except UnknownWordError as error:
            return _problem(visit, 404, "Word not found", error.cause, error.spellings)
        except DvindexError as error:
            return _problem(visit, 400, "That cannot be shown", str(error))

    return Route(path, endpoint)


def _download(table: str, visit: Visit, _: list[str]) -> Response:
    return download(table, visit)


def _not_found(request: Request, _: Exception) -> Response:
    return _problem(_visit(request), 404, "No such page", "Check the address, or look up a word.")


def create_app(index: Index) -> Starlette:
    database = index.database
    reader = Index(
        index.path,
        wait=_LONGEST_WAIT if database.wait is None else min(database.wait, _LONGEST_WAIT),
        threads=database.threads,
        memory_limit=database.memory_limit,
    )
    # Windows' registry may call a script plain text, which a browser then refuses to run.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    app = Starlette(
        routes=[
            *(_route(path, _page) for path in PAGES),
            *(_route(f"/csv/{table}", partial(_download, table)) for table in TABLES),
            _route("/complete", _completions),
            Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        ],
        middleware=[Middleware(Guard)],
        exception_handlers={404: _not_found},
    )
    app.state.site = Site(reader)
    return app
