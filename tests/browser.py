"""A real browser, and a console for it to open. The benchmarks use them too."""

import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from rumorwatch.settings.parser import parse_settings
from rumorwatch.worker.console.command import build_console, server_of

CHROMIUM = ("chromium", "chromium-browser", "google-chrome")
_PATIENCE_MS = 40_000


@contextmanager
def chromium(path=None):
    expect.set_options(timeout=_PATIENCE_MS)
    with sync_playwright() as playwright:
        path = path or next(filter(None, map(shutil.which, CHROMIUM)))
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@contextmanager
def watched_page(browser, origin, **settings):
    """A page of its own session. On leaving, it checks that no script failed and nothing else was fetched."""
    page, troubles = browser.new_page(**settings), []
    page.set_default_timeout(_PATIENCE_MS)
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda said: "Failed to load resource" in said.text or troubles.append(said.text))
    page.on("request", lambda request: request.url.startswith(origin) or troubles.append(request.url))
    try:
        yield page
    finally:
        page.close()
    assert troubles == []


def assert_accessible(page):
    found = Axe().run(page, options={"resultTypes": ["violations"], "preload": False}).response["violations"]
    assert [(each["id"], each["nodes"][0]["html"]) for each in found] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@contextmanager
def serving(app, listener=None):
    """In a thread of this process. Gives its address."""
    with listener or socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server, port = server_of(app), listener.getsockname()[1]
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{port}"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving_console(*args):
    """`rumorwatch console`, as `serving` serves it."""
    settings = parse_settings(["console", "--port=0", *map(str, args)])
    with ExitStack() as stack, serving(*build_console(settings, stack)) as address:
        yield address
