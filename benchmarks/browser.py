"""Start the dashboard and use it in Chromium. The browser tests, click timings and screenshots share this."""

from __future__ import annotations

import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

if TYPE_CHECKING:
    from playwright.sync_api import Browser, Locator

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 180  # seconds


class Server:
    """`streamlit run app.py` on a free port of loopback, with its saved runs in `home`."""

    def __init__(self, home: Path, command: list[str] | None = None) -> None:
        self.home = home
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = home / "server.log"
        self.command = command or [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")]

    def start(self) -> None:
        self.home.mkdir(parents=True, exist_ok=True)
        environment = {"DUALSVDAE_DATASETS": str(ROOT.parent / "shared" / "datasets"), **os.environ}
        environment["DUALSVDAE_HOME"] = str(self.home)
        environment |= {"STREAMLIT_SERVER_PORT": str(self.port), "STREAMLIT_SERVER_HEADLESS": "true"}
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, env=environment, stdout=log, stderr=log, cwd=self.home)
        deadline = time.monotonic() + PATIENCE
        while self.process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.port)) == 0:
                    return
            time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.log.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()


class Tab:
    """One visitor. Each action returns once the page has answered it."""

    def __init__(self, browser: Browser, server: Server, theme: Literal["light", "dark"] = "light") -> None:
        self.server = server
        context = browser.new_context(viewport={"width": 1500, "height": 1000}, color_scheme=theme)
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE * 1000)
        self.requests: list[str] = []
        self.faults: list[str] = []  # script errors, and alerts such as an injected script would raise
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("websocket", lambda websocket: self.requests.append(websocket.url))
        self.page.on("pageerror", lambda error: self.faults.append(str(error)))
        self.page.on("dialog", self._on_alert)

    def _on_alert(self, dialog: Any) -> None:
        self.faults.append(f"alert: {dialog.message}")
        dialog.dismiss()

    def visit(self, path: str = "") -> Self:
        self.page.goto(f"{self.server.url}/{path}")
        self.page.get_by_test_id("stTopNavLink").first.wait_for()
        return self.settle()

    def settle(self) -> Self:
        """Wait until the script has ended and the pictures are drawn."""
        self.page.wait_for_function(
            """() => document.querySelector('[data-test-script-state=notRunning]')
                && !document.querySelector('[data-stale=true], .picker[aria-busy=true]')"""
        )
        return self

    def go(self, name: str) -> Self:
        self.page.get_by_test_id("stTopNavLink").filter(has_text=name).click()
        self.page.wait_for_function("name => document.title.startsWith(name)", arg=name)
        return self.settle()

    def see(self, text: str | re.Pattern[str]) -> Self:
        self.page.get_by_text(text).locator("visible=true").first.wait_for()
        return self.settle()

    def button(self, name: str) -> Locator:
        # An icon's name and a shortcut's key are part of a button's accessible name, so match its label alone.
        label = self.page.get_by_text(name, exact=True)
        return self.page.locator("button:visible").filter(has=label).last

    def press(self, name: str) -> Self:
        self.button(name).click()
        return self.settle()

    def part(self, key: str) -> Locator:
        """The element whose Streamlit key starts so."""
        return self.page.locator(f"[class*='st-key-{key}']")

    def select(self, label: str, option: str) -> Self:
        self.page.get_by_role("combobox", name=label).click()
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def run_demo(self) -> Self:
        """From Home to a ranked list."""
        return self.press("Run the demo").see("Why it stands out")
