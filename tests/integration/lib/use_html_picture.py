"""Uses FOLDER/node.html as a person would. Arguments: FOLDER, and the name that its gpu:5 was given.

Chromium is driven over the DevTools pipe, so nothing listens on a socket.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--remote-debugging-pipe", "--window-size=1400,1000",
]
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowRight": 39}


class Browser:
    def __init__(self, folder: Path) -> None:
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = ["chromium", *FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}", "about:blank"]
        # Chromium reads commands from descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["bash", "-c", 'exec timeout 300 "$@" 3<&0 4>&1 </dev/null &>/dev/null', "-", *command],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        )
        self.events: list[dict[str, Any]] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)

    def call(self, method: str, **params: object) -> Any:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps({"id": 1, "method": method, "params": params, **self.session}).encode())
        self.process.stdin.write(b"\0")
        self.process.stdin.flush()
        while True:
            text = bytearray()
            while (byte := self.process.stdout.read(1)) != b"\0":
                if not byte:
                    sys.exit("Chromium stopped, or is not installed")
                text += byte
            message = json.loads(text)
            if "id" in message:
                return message["result"]
            self.events.append(message)

    def value(self, expression: str) -> Any:
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"].get("value")

    def open(self, page: Path) -> None:
        self.call("Runtime.enable")
        self.call("Network.enable")
        self.call("Page.navigate", url=page.as_uri())
        while not self.value("location.protocol == 'file:' && document.readyState == 'complete'"):
            time.sleep(0.1)

    def press(self, key: str) -> None:
        for phase in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=phase, key=key, windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def mouse(self, kind: str, x: float, y: float, **more: object) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def drag(self, x: float, y: float, distance: float) -> None:
        self.mouse("mousePressed", x, y, button="left", clickCount=1)
        self.mouse("mouseMoved", x + distance, y, button="left", buttons=1)
        self.mouse("mouseReleased", x + distance, y, button="left", clickCount=1)

    def box(self, name: str) -> Any:
        return self.value(f"document.getElementById('{name}').getBoundingClientRect().toJSON()")

    def search(self, text: str) -> Any:
        self.value("document.activeElement.blur()")
        self.press("/")
        self.call("Input.insertText", text=text)
        return self.value("[...document.querySelectorAll('.found')].map(node => node.id)")

    def panel(self) -> str:
        return str(self.value("(panel => panel.hidden ? '' : panel.innerText)(document.querySelector('aside'))"))

    def close(self) -> None:
        self.session = {}
        self.call("Browser.close")
        self.process.wait()


def expect(holds: bool, behaviour: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {behaviour}")
    print(f"ok: {behaviour}")


def use_mouse(browser: Browser) -> None:
    gpu = "pci:0000:13:00.0"
    at = browser.box(gpu)
    browser.drag(at["x"] + 20, at["y"] + 20, 60)
    expect(abs(browser.box(gpu)["x"] - at["x"] - 60) < 2 and not browser.panel(), "dragging pans, and is no click")
    browser.mouse("mouseWheel", 500, 400, deltaX=0, deltaY=-100)
    browser.call("Runtime.evaluate", expression="new Promise(done => setTimeout(done, 500))", awaitPromise=True)
    expect(browser.box(gpu)["width"] > at["width"] * 1.1, "the wheel zooms")
    browser.press("0")
    expect(browser.box(gpu) == at, "0 fits the picture again")
    browser.drag(at["x"] + 20, at["y"] + 20, 0)
    expect("Example G40" in browser.panel() and "40 GiB" in browser.panel(), "a click shows the attributes")
    browser.press("Escape")
    expect(not browser.panel(), "Escape closes the panel")


def use_keyboard(browser: Browser) -> None:
    expect(browser.search("MLX5_2") == ["pci:0000:95:00.0"], "search finds an OS name")
    browser.press("Enter")
    expect("mlx5_2" in browser.panel(), "Enter shows the match")
    expect("pci:0000:34:00.0" in browser.search("gpu:3"), "search finds a selector")
    expect(browser.search("cpu:27") == ["core:8"], "search finds a CPU in a fold")
    browser.press("Enter")
    browser.press("Escape")
    browser.press("Tab")
    expect(browser.value("document.activeElement.id") == "host_bridge:0000:90", "Tab goes to the next box")
    browser.press("Enter")
    expect("host bridge" in browser.panel(), "Enter shows the box that has the focus")
    before = browser.box("numa:0")
    browser.press("ArrowRight")
    expect(browser.box("numa:0")["x"] < before["x"], "arrows pan")
    browser.press("+")
    expect(browser.box("numa:0")["width"] > before["width"], "+ zooms")


def main() -> None:
    folder, name = Path(sys.argv[1]), sys.argv[2]
    browser = Browser(folder)
    try:
        browser.open(folder / "node.html")
        use_mouse(browser)
        use_keyboard(browser)
        browser.search(name)
        browser.press("Enter")
        expect(name in browser.panel() and browser.value("document.title") != "ran", "a name with markup stays text")
        methods = [event["method"] for event in browser.events]
        expect("Runtime.exceptionThrown" not in methods, "the script throws nothing")
        expect(methods.count("Network.requestWillBeSent") == 1, "nothing is fetched but the file")
    finally:
        browser.close()


if __name__ == "__main__":
    main()
