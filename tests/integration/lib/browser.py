"""Drives Chromium over the DevTools pipe, so that nothing listens on a socket."""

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
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def open(self, page: Path) -> None:
        self.call("Runtime.enable")
        self.call("Network.enable")
        self.call("Page.navigate", url=page.as_uri())
        while not self.value(f"location.href == '{page.as_uri()}' && document.readyState == 'complete'"):
            time.sleep(0.1)
        self.settle()

    def settle(self) -> None:
        """Waits until the events that were sent have been handled, and their effect is drawn."""
        self.value("new Promise(done => requestAnimationFrame(() => setTimeout(done, 300)))")

    def become_phone(self) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=390, height=844, deviceScaleFactor=3, mobile=True)
        self.call("Emulation.setTouchEmulationEnabled", enabled=True)

    def press(self, key: str) -> None:
        for phase in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=phase, key=key, windowsVirtualKeyCode=KEY_CODES.get(key, 0))

    def mouse(self, kind: str, x: float, y: float, **more: object) -> None:
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)

    def drag(self, x: float, y: float, distance: float) -> None:
        self.mouse("mousePressed", x, y, button="left", clickCount=1)
        self.mouse("mouseMoved", x + distance, y, button="left", buttons=1)
        self.mouse("mouseReleased", x + distance, y, button="left", clickCount=1)

    def click(self, x: float, y: float, times: int = 1) -> None:
        for count in range(1, times + 1):
            self.mouse("mousePressed", x, y, button="left", clickCount=count)
            self.mouse("mouseReleased", x, y, button="left", clickCount=count)

    def wheel(self, sideways: float, down: float, modifiers: int = 0) -> None:
        self.mouse("mouseWheel", 500, 400, deltaX=sideways, deltaY=down, modifiers=modifiers)
        self.settle()

    def touch(self, *steps: list[tuple[float, float]]) -> None:
        """Puts fingers on the points of the first step, moves them through the others, and lifts them."""
        for index, step in enumerate(steps):
            points = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(step)]
            self.call("Input.dispatchTouchEvent", type="touchMove" if index else "touchStart", touchPoints=points)
        self.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
        self.settle()

    def area(self, selector: str) -> Any:
        return self.value(f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()")

    def box(self, name: str) -> Any:
        return self.area(f"[id='{name}']")

    def text(self, selector: str) -> str:
        return str(self.value(f"document.querySelector({json.dumps(selector)}).innerText"))

    def style(self, selector: str, name: str) -> str:
        return str(self.value(f"getComputedStyle(document.querySelector({json.dumps(selector)})).{name}"))

    def chosen(self) -> Any:
        return self.value("document.querySelector('.chosen')?.id")

    def layouts(self) -> int:
        self.call("Performance.enable")
        metrics = self.call("Performance.getMetrics")["metrics"]
        return next(int(metric["value"]) for metric in metrics if metric["name"] == "LayoutCount")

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
