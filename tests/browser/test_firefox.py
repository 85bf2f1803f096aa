"""The main job in Debian's own Firefox. Playwright drives only its own builds, so this speaks WebDriver BiDi."""

import json
import shutil
import subprocess
import time

import pytest
from websockets.sync.client import connect

from tests.browser.driving import PATIENCE
from tests.helpers import unavailable


class Tab:
    def __init__(self, socket):
        self.socket, self.faults = socket, []
        self.call("session.new", capabilities={})
        self.call("session.subscribe", events=["log.entryAdded"])
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **parameters):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv(PATIENCE / 1000)))["type"] == "event":
            if message["params"]["type"] == "javascript" and message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def do(self, method, **parameters):
        return self.call(method, context=self.context, **parameters)

    def wait_for(self, expression):
        """Return the expression's value, once it has a true one."""
        deadline = time.monotonic() + PATIENCE / 1000
        while time.monotonic() < deadline:
            script = {"expression": expression, "target": {"context": self.context}, "awaitPromise": True}
            if (found := self.call("script.evaluate", **script).get("result", {})).get("value"):
                return found
            time.sleep(0.05)
        raise AssertionError(f"never true: {expression}; faults: {self.faults}")

    def element(self, selector):
        return {"sharedId": self.wait_for(f"document.querySelector({selector!r})")["sharedId"]}

    def shows(self, view, text):
        self.wait_for(f"document.querySelector('[data-testid={view}]').textContent.includes({text!r})")


@pytest.fixture
def tab(tmp_path):
    if not (program := shutil.which("firefox-esr")):
        unavailable("firefox-esr is not on PATH")
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')  # so that it calls nobody
    command = [program, "--headless", "--no-remote", "--profile", tmp_path, "--remote-debugging-port", "0"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    try:
        address = next(line.split()[-1] for line in process.stderr if "WebDriver BiDi listening" in line)
        with connect(f"{address}/session", proxy=None) as socket:
            yield Tab(socket)
    finally:
        process.terminate()
        process.wait()


def test_upload_fit_drag_and_reload(tab, server, tmp_path):
    def wait_until_kept(text):
        tab.wait_for(f"JSON.parse(sessionStorage.getItem('lsq-work')).choices.includes({text!r})")

    tab.do("browsingContext.setViewport", viewport={"width": 1366, "height": 768})
    tab.do("browsingContext.navigate", url=server.url, wait="interactive")
    wait_until_kept("example")
    (path := tmp_path / "mine.csv").write_text("dose,effect\n1,3\n2,5\n3,7\n")
    tab.do("input.setFiles", element=tab.element("input[type=file]"), files=[str(path)])
    tab.shows("lsq-equation", "effect = 1 + 2 · dose")

    slider = ".lsq-rate:not([aria-busy=true]) input[type=range]"
    middle = {"type": "pointerMove", "origin": {"type": "element", "element": tab.element(slider)}, "x": 0, "y": 0}
    end = middle | {"x": tab.wait_for(f"document.querySelector({slider!r}).clientWidth")["value"] // 2 - 2}
    drag = [middle, {"type": "pointerDown", "button": 0}, end, {"type": "pointerUp", "button": 0}]
    tab.do("input.performActions", actions=[{"type": "pointer", "id": "mouse", "actions": drag}])
    tab.shows("lsq-verdict", "Diverged")
    tab.wait_for("JSON.parse(JSON.parse(sessionStorage.getItem('lsq-work')).choices).settings.rate")

    tab.do("browsingContext.reload", wait="interactive")
    tab.shows("stSidebar", "mine.csv: 3 rows")
    tab.shows("lsq-verdict", "Diverged")
    tab.element("[data-testid=lsq-line][data-drawn] .point")
    assert tab.faults == []
