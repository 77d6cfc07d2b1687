#pragma once
#include <string_view>

/// The fixed parts of the HTML page.
namespace topofile::drawing::html {

inline constexpr std::string_view style = R"css(
* { box-sizing: border-box; }
body { margin: 0; height: 100vh; display: grid; grid-template: auto minmax(0, 1fr) / minmax(0, 1fr) auto;
       background: var(--paper); color: var(--ink); font: 14px "Liberation Sans", Arial, Helvetica, sans-serif; }
header { grid-column: 1 / 3; display: flex; flex-wrap: wrap; gap: 8px; align-items: center; padding: 8px 12px;
         border-bottom: 1px solid var(--line); }
input, button { font: inherit; color: inherit; background: none; border: 1px solid var(--line); border-radius: 4px;
                padding: 5px 10px; }
input { width: 26em; max-width: 100%; }
button { cursor: pointer; }
#status, #help, th { color: var(--muted); }
#help { margin-left: auto; font-size: 12px; }
main { cursor: grab; touch-action: none; user-select: none; overflow: hidden; }
main svg { display: block; width: 100%; height: 100%; }
g[tabindex] { cursor: pointer; outline: none; }
g.found > rect[stroke] { stroke: var(--ink); stroke-width: 3; stroke-dasharray: 2 3; }
g.chosen > rect[stroke], g:focus-visible > rect[stroke] { stroke: var(--ink); stroke-width: 3; stroke-dasharray: none; }
aside { width: min(26em, 45vw); overflow: auto; padding: 12px; border-left: 1px solid var(--line); }
#close { float: right; }
h2 { margin: 4px 0 12px; font-size: 16px; overflow-wrap: anywhere; }
summary { padding: 4px 0; font-weight: bold; cursor: pointer; overflow-wrap: anywhere; }
table { margin: 0 0 8px 14px; border-collapse: collapse; }
th, td { padding: 2px 10px 2px 0; text-align: left; vertical-align: top; font-weight: normal; }
td { overflow-wrap: anywhere; }
)css";

inline constexpr std::string_view controls = R"html(<header>
<input id="search" type="search" aria-label="Search" placeholder="Selector or name, such as gpu:0, cpu:17 or mlx5_2">
<button id="zoom-in" aria-label="Zoom in">+</button>
<button id="zoom-out" aria-label="Zoom out">&minus;</button>
<button id="fit">Fit</button>
<span id="status" role="status"></span>
<span id="help">/ search &middot; Tab next box &middot; Enter details &middot; arrows pan &middot; + &minus; 0 zoom</span>
</header>
)html";

inline constexpr std::string_view panel = R"html(<aside id="panel" aria-label="Attributes" aria-live="polite" hidden>
<button id="close">Close</button><h2 id="subject"></h2><div id="attributes"></div>
</aside>
)html";

/// Users' text reaches the page only through `textContent`.
inline constexpr std::string_view script = R"js(
"use strict";
// The picture's ids come from device names, so the page's own parts are looked up outside it.
const part = id => document.querySelector(`header > #${id}, body > #${id}, aside > #${id}`);
const main = document.querySelector("main"), svg = main.querySelector("svg"), view = svg.viewBox.baseVal;
const whole = {x: 0, y: 0, width: view.width, height: view.height};
const boxes = JSON.parse(part("objects").textContent).map(box => ({...box, node: svg.querySelector(`[data-item="${box.item}"]`)}));
let matches = [], next = 0, chosen = null, drag = null;

const inPicture = event => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
const fit = () => Object.assign(view, whole);

function zoom(factor, about = {x: view.x + view.width / 2, y: view.y + view.height / 2}) {
  const ratio = Math.min(Math.max(view.width / factor, 100), whole.width * 4) / view.width;
  Object.assign(view, {x: about.x - (about.x - view.x) * ratio, y: about.y - (about.y - view.y) * ratio,
                       width: view.width * ratio, height: view.height * ratio});
}

function reveal(box) {
  const at = box.node.getBoundingClientRect(), frame = main.getBoundingClientRect();
  if (at.left < frame.left || at.right > frame.right || at.top < frame.top || at.bottom > frame.bottom) {
    const {x, y, width, height} = box.node.getBBox();
    view.x = x + (Math.min(width, view.width) - view.width) / 2;
    view.y = y + (Math.min(height, view.height) - view.height) / 2;
  }
}

function element(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}));
}

function choose(box, object = box?.objects[0]) {
  chosen?.node.classList.remove("chosen");
  chosen = box;
  part("panel").hidden = !box;
  if (!box) return;
  box.node.classList.add("chosen");
  part("subject").textContent = object.description;
  part("attributes").replaceChildren();
  for (const each of [object, ...box.objects.filter(other => other !== object)]) {
    const details = element(part("attributes"), "details");
    details.open = each === object || box.objects.length <= 8;
    element(details, "summary", each.names[0]);
    const table = element(details, "table");
    for (const [name, value] of each.attributes) {
      const row = element(table, "tr");
      element(row, "th", name);
      element(row, "td", value);
    }
  }
  reveal(box);
}

// A whole name wins over a part of one, so that "cpu:1" does not also find cpu:10.
function search() {
  const wanted = part("search").value.trim().toLowerCase();
  const find = test => boxes.map(box => ({box, object: box.objects.find(test)})).filter(match => match.object);
  matches = wanted ? find(object => object.names.some(name => name.toLowerCase() === wanted)) : [];
  if (wanted && !matches.length) {
    matches = find(object => [...object.names, object.description].some(name => name.toLowerCase().includes(wanted)));
  }
  next = 0;
  boxes.forEach(box => box.node.classList.remove("found"));
  matches.forEach(match => match.box.node.classList.add("found"));
  part("status").textContent = wanted ? `${matches.length} found` : "";
}

for (const box of boxes) {
  box.node.setAttribute("tabindex", "0");
  box.node.setAttribute("role", "button");
  box.node.addEventListener("click", () => drag?.moved || choose(box));
  box.node.addEventListener("focus", () => box.node.matches(":focus-visible") && reveal(box));
  box.node.addEventListener("keydown", event => (event.key === "Enter" || event.key === " ") && choose(box));
}
part("search").addEventListener("input", search);
part("search").addEventListener("keydown", event => {
  if (event.key === "Enter" && matches.length) {
    const {box, object} = matches[next++ % matches.length];
    choose(box, object);
  }
});
part("zoom-in").addEventListener("click", () => zoom(1.25));
part("zoom-out").addEventListener("click", () => zoom(0.8));
part("fit").addEventListener("click", fit);
part("close").addEventListener("click", () => choose(null));

main.addEventListener("wheel", event => {
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, inPicture(event));
}, {passive: false});
main.addEventListener("pointerdown", event => { drag = {held: inPicture(event), x: event.clientX, y: event.clientY}; });
main.addEventListener("pointermove", event => {
  if (!drag || !event.buttons) return;
  drag.moved ||= Math.hypot(event.clientX - drag.x, event.clientY - drag.y) > 4;
  const at = inPicture(event);
  view.x += drag.held.x - at.x;
  view.y += drag.held.y - at.y;
});

const keys = {
  "/": () => part("search").select(),
  "+": () => zoom(1.25), "=": () => zoom(1.25), "-": () => zoom(0.8), "0": fit,
  ArrowLeft: () => { view.x -= view.width / 10; }, ArrowRight: () => { view.x += view.width / 10; },
  ArrowUp: () => { view.y -= view.height / 10; }, ArrowDown: () => { view.y += view.height / 10; },
};
document.addEventListener("keydown", event => {
  const elsewhere = event.target === part("search") || part("panel").contains(event.target);
  if (event.key === "Escape") {
    chosen?.node.focus();
    choose(null);
  } else if (keys[event.key] && !elsewhere && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    keys[event.key]();
  }
});
)js";

}  // namespace topofile::drawing::html
