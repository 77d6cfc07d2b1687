"""Uses the pages that html.sh wrote as a person would. Arguments: their folder, and the name that gpu:5 was given."""

import sys
from pathlib import Path
from typing import Any

from browser import Browser

CONTROL = 2
# Of gpu-node-faulty.xml: the GPU with a narrow link, and the NIC that is gone.
NARROW_GPU = "pci:0000:33:00.0"
GHOST = "golden:pci:0000:34:00.0"


def expect(holds: bool, behaviour: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {behaviour}")
    print(f"ok: {behaviour}")


def middle(area: Any) -> tuple[float, float]:
    return area["x"] + area["width"] / 2, area["y"] + area["height"] / 2


def is_in_view(browser: Browser, name: str) -> bool:
    box, frame = browser.box(name), browser.area("main")
    return all(box[near] >= frame[near] - 2 and box[far] <= frame[far] + 2
               for near, far in (("left", "right"), ("top", "bottom")))


def scale(browser: Browser) -> float:
    units = browser.value("document.querySelector('svg').viewBox.baseVal.width")
    return float(browser.area("main svg")["width"] / units)


def use_mouse(browser: Browser) -> None:
    gpu = "pci:0000:13:00.0"
    at = browser.box(gpu)
    layouts = browser.layouts()
    browser.drag(at["x"] + 20, at["y"] + 20, 60)
    browser.settle()
    expect(browser.layouts() == layouts, "panning lays nothing out")
    expect(abs(browser.box(gpu)["x"] - at["x"] - 60) < 2 and not browser.panel(), "dragging pans, and is no click")
    browser.press("0")
    expect(browser.box(gpu) == at, "0 fits the picture again")
    browser.click(*middle(at))
    expect("Example G40" in browser.panel() and "40 GiB" in browser.panel(), "a click shows the attributes")
    browser.press("Escape")
    expect(not browser.panel(), "Escape closes the panel")
    # The panel opens over the second.
    for name in (gpu, browser.value("[...document.querySelectorAll('.package g.gpu')].at(-1).id")):
        browser.press("0")
        browser.click(*middle(browser.box(name)), times=2)
        expect(browser.chosen() == name and is_in_view(browser, name), "a double click stays on its box")
        browser.press("Escape")


def use_trackpad(browser: Browser) -> None:
    def zoomed_by(down: float, modifiers: int = 0) -> float:
        browser.press("0")
        before = scale(browser)
        browser.wheel(0, down, modifiers)
        return scale(browser) / before

    notch, touch = zoomed_by(-100), zoomed_by(-5)
    expect(notch > 1.1 and abs(touch**20 - notch) < 0.02, "the wheel zooms in proportion")
    expect(zoomed_by(-5, CONTROL) > touch, "a pinch on a trackpad zooms")
    before = browser.box("numa:0")
    browser.wheel(40, 2)
    after = browser.box("numa:0")
    expect(abs(after["x"] - before["x"] + 40) < 2 and abs(after["width"] - before["width"]) < 0.1, "a swipe pans")
    browser.press("0")


def use_keyboard(browser: Browser) -> None:
    def in_panel() -> bool:
        return bool(browser.value("document.activeElement.matches('aside')"))

    expect(browser.search("cpu:27") == ["core:8"], "search finds a CPU in a fold")
    browser.press("Enter")
    browser.press("Tab")
    expect(in_panel(), "Tab leads from the search to the panel")
    expect(browser.value("(document.activeElement.scrollTop = 200, document.activeElement.scrollTop)") > 0,
           "the panel scrolls")
    browser.search("cpu:0")
    browser.press("Enter")
    expect(browser.value("document.querySelector('aside').scrollTop") == 0, "the panel starts at its top")
    browser.search("cpu:27")
    browser.press("Enter")
    browser.press("Escape")
    browser.press("Tab")
    expect(browser.value("document.activeElement.id") == "host_bridge:0000:90", "Tab goes to the next box")
    browser.press("Enter")
    expect("host bridge" in browser.panel() and in_panel(), "Enter leads from a box to its panel")
    browser.press("Escape")
    expect(browser.value("document.activeElement.id") == "host_bridge:0000:90", "Escape leads back")
    before = browser.box("numa:0")
    browser.press("ArrowRight")
    expect(browser.box("numa:0")["x"] < before["x"], "arrows pan")
    browser.press("+")
    expect(browser.box("numa:0")["width"] > before["width"], "+ zooms")


def search_a_sound_node(browser: Browser, name: str) -> None:
    expect(browser.search("MLX5_2") == ["pci:0000:95:00.0"], "search finds an OS name")
    browser.press("Enter")
    expect("mlx5_2" in browser.panel(), "Enter shows the match")
    for words in ("gpu:3", "GPU 3"):
        expect("pci:0000:34:00.0" in browser.search(words) and browser.text("#status") == "1 found",
               f"search finds {words}, and counts it once")
    browser.search("Example G40")
    browser.press("Enter")
    browser.press("Enter")
    expect(browser.text("#status") == "2 of 8", "search says which match it shows")
    browser.search(name)
    browser.press("Enter")
    expect(name in browser.panel() and browser.value("document.title") != "ran", "a name with markup stays text")


def search_a_faulty_node(browser: Browser) -> None:
    browser.press("0")
    before = scale(browser)
    browser.search("0000:32:00.0")
    browser.press("Enter")
    expect(browser.chosen() == NARROW_GPU and "pci:0000:32:00.0" in browser.panel(), "search finds a boxless bridge")
    expect(scale(browser) > before and is_in_view(browser, NARROW_GPU), "search zooms to its match")
    for words in ("slot Riser 7", "riser 7", "sn-4711"):
        expect(browser.search(words) == [NARROW_GPU], f"search finds {words}")
    browser.search("ConnectX")
    order = []
    for _ in range(8):
        browser.press("Enter")
        order.append(browser.chosen())
    expect(order.index(GHOST) == 7 and browser.text("#status") == "8 of 8", "live devices come before ghosts")
    expect("Removed" in browser.panel() and "state was" in browser.panel() and "state\t" not in browser.panel(),
           "a ghost's panel is in the past")
    browser.press("Escape")
    # Eight ranks on eight GPUs.
    found = browser.search("rank 5")
    expect("pci:0000:63:00.0" in found and NARROW_GPU not in found, "search finds a rank")
    browser.search("gpu:2")
    browser.press("Enter")
    expect("link x16 → x8" in browser.panel() and "Rank 2" in browser.panel(), "the panel has a box's marks and ranks")
    browser.press("Escape")


def link_to(name: str) -> str:
    return f"header a[href='#{name}']"


def read_the_marks(browser: Browser) -> None:
    header = browser.text("header")
    expect(header.startswith("node00002") and "Compared with gpu-node.xml" in header, "the page names both machines")
    expect(all(words in header for words in ("link x16 → x8", "Removed", "memory 378 GiB → 314 GiB")), "it lists marks")
    browser.click(*middle(browser.area(link_to(GHOST))))
    expect(browser.chosen() == GHOST and is_in_view(browser, GHOST), "a mark leads to its box")
    browser.press("Escape")


def use_phone(browser: Browser) -> None:
    def is_readable(selector: str) -> bool:
        fits = browser.value(f"(node => node.scrollWidth <= node.clientWidth)(document.querySelector('{selector}'))")
        return bool(fits and browser.area(selector)["width"] == 390 and browser.style(selector, "fontSize") == "16px")

    expect(browser.value("innerWidth") == 390 and is_readable("header"), "on a phone the marks are readable")
    expect(is_readable("nav") and is_in_view(browser, "package:1"), "the controls and the picture fit")
    before = scale(browser)
    x, y = middle(browser.area("main"))
    browser.touch(*[[(x - spread, y), (x + spread, y)] for spread in (40, 60, 80, 100)])
    expect(abs(scale(browser) / before - 2.5) < 0.1 and not browser.panel(), "a pinch zooms, and is no tap")
    left = browser.box("numa:0")["x"]
    browser.touch([(x, y)], [(x + 30, y)], [(x + 60, y)])
    expect(abs(browser.box("numa:0")["x"] - left - 60) < 2, "a finger pans")
    browser.value(f'document.querySelector("{link_to(NARROW_GPU)}").scrollIntoView()')
    link = browser.area(link_to(NARROW_GPU))
    browser.touch([(link["x"] + 20, link["y"] + 8)])
    expect(browser.chosen() == NARROW_GPU and is_in_view(browser, NARROW_GPU) and scale(browser) >= 1,
           "a tap on a mark shows its box at a readable size")
    expect(is_readable("aside") and browser.area("aside")["bottom"] <= 844, "the panel is readable")
    browser.touch([middle(browser.box(GHOST))])
    expect(browser.chosen() == GHOST, "a tap chooses a box")
    browser.touch([middle(browser.area("#close"))])
    expect(not browser.panel() and is_readable("header"), "Close brings the marks back")


def use_block_view_on_phone(browser: Browser) -> None:
    expect(browser.area("header li")["bottom"] <= browser.area("header")["bottom"],
           "on a phone the first mark shows without scrolling")
    expect("link x16 → x8" in browser.text("header"), "the block view lists its marks too")
    for words in ("GPU 2", "0000:32:00.0", "sn-4711"):
        expect(browser.search(words) == [NARROW_GPU], f"in the block view, search finds {words}")
    browser.press("Enter")
    expect(is_in_view(browser, NARROW_GPU) and "Rank 2" in browser.panel(), "its panel has the box's rank")


def look_at_two_pictures(browser: Browser) -> None:
    def fill(picture: str, selector: str) -> str:
        return browser.style(f"#{picture} {selector}", "fill")

    expect(fill("light", "g.gpu > rect") != fill("dark", "g.gpu > rect"), "two pictures in one page keep their themes")
    nic = fill("light", "g.nic > rect")
    browser.value("document.querySelector('#light style').textContent += '.gpu { fill: red }'")
    expect(fill("light", "g.gpu > rect") == fill("light", ".legend .gpu") == "rgb(255, 0, 0)"
           and fill("light", "g.nic > rect") == nic, "one rule recolours the GPUs and their key")


def main() -> None:
    folder, name = Path(sys.argv[1]), sys.argv[2]
    browser = Browser(folder)
    try:
        browser.open(folder / "node.html")
        header = browser.text("header")
        expect("no changes" in header and "no findings" in header, "a clean page says that it was checked")
        use_mouse(browser)
        use_trackpad(browser)
        use_keyboard(browser)
        search_a_sound_node(browser, name)
        browser.open(folder / "faulty.html")
        read_the_marks(browser)
        search_a_faulty_node(browser)
        browser.open(folder / "two.html")
        look_at_two_pictures(browser)
        browser.become_phone()
        browser.open(folder / "faulty.html")
        use_phone(browser)
        browser.open(folder / "block.html")
        use_block_view_on_phone(browser)
        methods = [event["method"] for event in browser.events]
        expect("Runtime.exceptionThrown" not in methods, "the script throws nothing")
        expect(methods.count("Network.requestWillBeSent") == 5, "nothing is fetched but the files")
    finally:
        browser.close()


if __name__ == "__main__":
    main()
