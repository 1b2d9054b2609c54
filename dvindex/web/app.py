"""The explorer's routes, and what becomes of errors."""

import asyncio
import mimetypes
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from dvindex.api.index import Index
from dvindex.core.errors import BusyError, DvindexError, UnknownWordError
from dvindex.web import concordance, console, contrasts, corpus, entries, searching, sentences, words
from dvindex.web.downloads import TABLES, download
from dvindex.web.guard import Guard
from dvindex.web.messages import collected_notes, explained
from dvindex.web.rendering import render
from dvindex.web.visit import Row, Site, Visit

# Each path's template, and the function that fills it.
PAGES: dict[str, tuple[str, Callable[[Visit], Row]]] = {
    "/": ("overview.html", corpus.overview_page),
    "/metadata": ("metadata.html", corpus.metadata_page),
    "/word": ("word.html", words.word_page),
    "/sketch": ("sketch.html", words.sketch_page),
    "/vector": ("vector.html", words.vector_page),
    "/compare": ("compare.html", words.compare_page),
    "/contrast": ("contrast.html", words.contrast_page),
    "/entry": ("entry.html", entries.entry_page),
    "/examples": ("examples.html", concordance.examples_page),
    "/sentence": ("sentence.html", sentences.sentence_page),
    "/search": ("search.html", searching.search_page),
    "/frequency": ("frequency.html", searching.frequency_page),
    "/keywords": ("keywords.html", contrasts.keywords_page),
    "/trends": ("trends.html", contrasts.trends_page),
    "/shift": ("shift.html", corpus.shift_page),
    "/sql": ("console.html", console.console_page),
}
# Pages that are a form and its result. An error takes the result's place, so that what was typed is still there.
_FORMS: dict[str, Callable[[Visit], Row]] = {
    "/search": searching.search_form,
    "/frequency": searching.search_form,
    "/keywords": contrasts.keywords_form,
    "/trends": contrasts.trends_form,
    "/shift": corpus.shift_form,
    "/sql": console.console_form,
}
_LONGEST_WAIT = 4.0  # seconds; a page that says "busy" and tries again is kinder than a blank one

Answer = Callable[[Visit, list[str]], Response]


def _page(visit: Visit, notes: list[str]) -> Response:
    if visit.path in ("/word", "/sketch", "/compare") and visit.texts("versus_where"):
        return RedirectResponse(visit.again("/contrast", versus=None))
    template, fill = PAGES[visit.path]
    form = _FORMS[visit.path](visit) if visit.path in _FORMS else {}
    content = form | fill(visit)
    links_readings = bool(visit.found_words)
    shown = [note for note in dict.fromkeys(notes) if not (links_readings and note.startswith("Using "))]
    return HTMLResponse(render(template, visit, notes=shown, **content))


def _completions(visit: Visit, _: list[str]) -> Response:
    return JSONResponse(visit.index.complete(visit.text("prefix") or "", where=visit.where))


def _notice(visit: Visit, status: int, title: str, text: str, **headers: str) -> Response:
    return HTMLResponse(
        render("problem.html", visit, pages=PAGES, title=title, message=[(text, None)]), status, headers
    )


def _download(table: str, visit: Visit, _: list[str]) -> Response:
    if visit.text("waited"):
        # A download leaves the tab as it is, so the page that said "busy" must be replaced first.
        text = "The index is free again, and your browser is saving the file."
        return _notice(visit, 200, "The download has started", text, Refresh=f"0; url={visit.again(waited=None)}")
    return download(table, visit)


def _busy(visit: Visit) -> Response:
    text = "Another program is updating it. This page will load by itself when that has finished."
    refresh = f"2; url={visit.again(waited=1)}" if visit.path.startswith("/csv/") else "2"
    return _notice(visit, 503, "The index is busy", text, **{"Refresh": refresh, "Retry-After": "2"})


def _failure(visit: Visit, error: DvindexError) -> Response:
    status, title = (404, "Word not found") if isinstance(error, UnknownWordError) else (400, "That cannot be shown")
    if (path := visit.path.removeprefix("/csv")) in _FORMS:
        visit = Visit(visit.site, path, visit.parameters)
        content = _FORMS[path](visit) | {"error": error, "failure": explained(visit, error)}
        return HTMLResponse(render(PAGES[path][0], visit, **content), status)
    return HTMLResponse(
        render("problem.html", visit, pages=PAGES, title=title, message=explained(visit, error)), status
    )


def _respond(answer: Answer, visit: Visit) -> Response:
    try:
        # One opening serves all of a request's calls, and they all see one state of the index.
        with collected_notes() as notes, visit.index.database.reading() as connection:
            visit.site.refresh()
            if space := visit.text("space"):
                visit.site.check_space(space)
            # Other pages may be building a matrix, which the next visitor will want.
            is_query = visit.path.removeprefix("/csv") in _FORMS.keys() - {"/shift"}
            with visit.departure.calling(connection.interrupt) if is_query else nullcontext():
                return answer(visit, notes)
    except BusyError:
        return _busy(visit)
    except DvindexError as error:
        return _failure(visit, error)
    except KeyboardInterrupt:  # how the library reports an interrupted query
        return Response(status_code=499)


def _visit(request: Request) -> Visit:
    return Visit(request.app.state.site, request.scope["path"], request.query_params)


def _route(path: str, answer: Answer) -> Route:
    async def endpoint(request: Request) -> Response:
        visit = _visit(request)
        watcher = asyncio.create_task(visit.departure.watch(request.receive))
        try:
            return await run_in_threadpool(_respond, answer, visit)
        finally:
            watcher.cancel()

    return Route(path, endpoint)


def _not_found(request: Request, _: Exception) -> Response:
    return _notice(_visit(request), 404, "No such page", "Check the address, or look up a word.")


def create_app(index: Index, all_users: bool = False) -> Starlette:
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
        middleware=[Middleware(Guard, all_users)],
        exception_handlers={404: _not_found},
    )
    app.state.site = Site(reader)
    return app
