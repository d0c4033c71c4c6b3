import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path

import pytest
from helpers import ENVIRONMENT

os.environ.update(ENVIRONMENT)
for name in ("CLASSICVISION_DATA", "CLASSICVISION_MIRRORS", "AWS_PROFILE", "AWS_SESSION_TOKEN"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    """`fit` must not fill the cache folder of whoever runs the tests."""
    os.environ["CLASSICVISION_CACHE"] = str(tmp_path_factory.mktemp("cache"))


class Publisher(SimpleHTTPRequestHandler):
    """Serves a folder, spoiling one response for each fault that the server has queued."""

    def send_head(self):
        self.server.ranges.append(self.headers["Range"])
        if not (self.headers["Range"] and self.server.resumes):
            return super().send_head()
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        rest = Path(self.translate_path(self.path)).read_bytes()[start:]
        self.send_response(206 if rest else 416)
        self.send_header("Content-Length", len(rest))
        self.end_headers()
        return BytesIO(rest)

    def copyfile(self, source, target):
        content = source.read()
        fault = self.server.faults.pop(0) if self.server.faults else None
        self.server.requests += 1
        target.write({"cut": content[:100], "corrupt": content[::-1], None: content}[fault])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def publisher(tmp_path, monkeypatch):
    """A web server on loopback, and the only place that downloads go to."""
    folder = tmp_path / "published"
    folder.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Publisher, directory=folder)) as server:
        server.folder, server.faults, server.requests = folder, [], 0
        server.resumes, server.ranges = True, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("CLASSICVISION_MIRRORS", server.url)
        monkeypatch.setenv("CLASSICVISION_CACHE", str(tmp_path / "cache"))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def page():
    """A page in headless Chromium that cannot reach the network."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page(offline=True)
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(error))
        yield page
        browser.close()
