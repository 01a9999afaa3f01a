import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.services.process import Missing


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    if not program:
        raise Missing("Chromium is not installed; on Debian: apt-get install chromium")
    with sync_playwright() as playwright:
        # No name resolves, so nothing that a test does can leave this machine.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        browser = playwright.chromium.launch(
            executable_path=program, args=[offline, "--no-proxy-server"]
        )
        yield browser
        browser.close()
