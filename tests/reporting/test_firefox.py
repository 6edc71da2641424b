"""One whole review in Firefox, over WebDriver BiDi: Playwright cannot drive Debian's build."""

import base64
import json
import re
import shutil
import subprocess
import time
from io import BytesIO
from itertools import count

import pytest
from pypdf import PdfReader
from websockets.sync.client import connect

import leadline


class Firefox:
    def __init__(self, socket):
        self.socket, self.ids, self.faults = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(120)))["type"] == "event":
            self.faults += [reply["params"]["text"]] * (reply["params"]["level"] == "error")
        assert reply["type"] == "success", reply
        return reply["result"]

    def run(self, expression):
        target = {"context": self.context}
        expression = f"Promise.resolve({expression}).then(JSON.stringify)"
        reply = self.send(
            "script.evaluate", expression=expression, target=target, awaitPromise=True
        )
        return json.loads(reply["result"].get("value", "null"))

    def open(self, path):
        self.send(
            "browsingContext.navigate", context=self.context, url=path.as_uri(), wait="complete"
        )
        self.run("import('main.js')")

    def act(self, kind, actions):
        sources = [{"type": kind, "id": kind, "actions": actions}]
        self.send("input.performActions", context=self.context, actions=sources)

    def type(self, text):
        keys = text.replace("\n", "\ue007")
        self.act(
            "key", [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        )

    def click(self, selector, times=1):
        element = f"document.querySelector({selector!r})"
        self.run(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.run(f"{element}.getBoundingClientRect()")
        middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("pointer", [{"type": "pointerMove", **middle}, *presses * times])


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("Firefox is not on the PATH")
    (profile := tmp_path / "profile").mkdir()
    settings = {"folderList": 2, "dir": str(tmp_path), "alwaysOpenPanel": False}
    lines = (f'user_pref("browser.download.{k}", {json.dumps(v)});' for k, v in settings.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(
                found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line))
            )
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield (browser := Firefox(socket))
            assert browser.faults == []
        finally:
            process.terminate()


def test_a_review_is_made_kept_printed_and_saved(firefox, survey, with_mast, tmp_path):
    found, out = with_mast(survey([(2, 2), (5, 3), (8, 8)]), [0.5, 1, 2]), tmp_path / "out"
    leadline.deliver(found, out)
    firefox.open(out / "report.html")
    firefox.click("#accept-soundings")
    firefox.type("lROV\nnbent\njru")
    firefox.click("[data-review=rejected]", times=2)
    firefox.click("[data-tool=add]")
    firefox.click(".map canvas")
    firefox.open(out / "report.html")

    pdf = firefox.send("browsingContext.print", context=firefox.context)["data"]
    sheets = [
        p for p in PdfReader(BytesIO(base64.b64decode(pdf))).pages if "Lifted" in p.extract_text()
    ]
    assert [len(sheet.images) for sheet in sheets] == [4] * 3

    firefox.type("s")
    saved, deadline = tmp_path / "targets.csv", time.monotonic() + 60
    while not (saved.exists() and saved.stat().st_size) and time.monotonic() < deadline:
        time.sleep(0.05)
    targets = leadline.deliver(found, out, review=saved, report=False).targets
    assert [(t.label, t.review, t.note, round(t.z_top, 1)) for t in targets] == [
        ("ROV", "accepted", "bent", -5.6),
        ("tire", "rejected", "", -7.3),
        ("tire", "unreviewed", "", -7.0),
        ("unknown", "accepted", "", -7.3),
    ]
