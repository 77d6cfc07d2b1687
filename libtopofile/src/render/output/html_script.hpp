#pragma once
#include <string_view>

namespace topofile::drawing::html {

/// It reads what `boxes_json` wrote. Users' text reaches the page only through `textContent`.
inline constexpr std::string_view script = R"js(
"use strict";
// The picture's ids come from device names, so the page's own parts are looked up outside it.
const part = id => document.querySelector(`#${id}:not(g)`);
const main = document.querySelector("main"), stage = main.firstElementChild, svg = stage.firstElementChild;
const panel = part("panel"), field = part("search");
const whole = {x: 0, y: 0, width: svg.viewBox.baseVal.width, height: svg.viewBox.baseVal.height};
const boxes = JSON.parse(part("objects").textContent), boxOfItem = new Map(boxes.map(box => [`${box.item}`, box]));
for (const node of svg.querySelectorAll("[data-item]")) {
  const box = boxOfItem.get(node.dataset.item);
  if (box) Object.assign(box, {node}).node.setAttribute("tabindex", "0");
}

function boxAt(node) {
  while (node && !boxOfItem.has(node.dataset?.item)) node = node.parentElement;
  return boxOfItem.get(node?.dataset.item);
}

// Panning and zooming. A step only changes a transform; the picture is laid out anew once zooming has stopped.

const readable = 1.25, largest = 8;
const view = {x: 0, y: 0, scale: 1, fitted: true};
let drawnScale = 1, redrawing = 0;

function move(x, y, scale = view.scale) {
  Object.assign(view, {x, y, scale, fitted: false});
  stage.style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px) scale(${scale / drawnScale})`;
  clearTimeout(redrawing);
  if (scale !== drawnScale) redrawing = setTimeout(redraw, 200);
}

function redraw() {
  const fitted = view.fitted;
  drawnScale = view.scale;
  Object.assign(svg.style, {width: `${whole.width * drawnScale}px`, height: `${whole.height * drawnScale}px`});
  move(view.x, view.y);
  view.fitted = fitted;
}

const pan = (x, y) => move(view.x + x, view.y + y);
const scaleToFit = area => Math.min(main.clientWidth / area.width, main.clientHeight / area.height);

function center(area, scale) {
  move(main.clientWidth / 2 - (area.x + area.width / 2) * scale,
       main.clientHeight / 2 - (area.y + area.height / 2) * scale, scale);
}

function fit() {
  center(whole, Math.min(scaleToFit(whole), 1.5) || 1);
  view.fitted = true;
  redraw();
}

// The point, which is one of the window, stays where it is.
function zoom(factor, point) {
  const frame = main.getBoundingClientRect();
  const x = point ? point.x - frame.left : frame.width / 2, y = point ? point.y - frame.top : frame.height / 2;
  const scale = Math.min(Math.max(view.scale * factor, Math.min(scaleToFit(whole), 1) / 4), largest);
  move(x - (x - view.x) * scale / view.scale, y - (y - view.y) * scale / view.scale, scale);
}

const zoomTo = box => center(box.bounds, Math.min(0.9 * scaleToFit(box.bounds), Math.max(view.scale, readable)));

// Pans as little as it can, and not at all for a box that fills the frame.
function reveal({bounds}) {
  const shift = (start, length, room) =>
    length > room ? (start > room || start + length < 0 ? -start : 0)
    : start < 0 ? -start : Math.min(room - start - length, 0);
  const x = shift(view.x + bounds.x * view.scale, bounds.width * view.scale, main.clientWidth);
  const y = shift(view.y + bounds.y * view.scale, bounds.height * view.scale, main.clientHeight);
  if (x || y) pan(x, y);
}

// The panel.

let chosen = null, opener = null;

function element(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), {textContent: text}));
}

function addObject(parent, box, object, open) {
  const details = element(parent, "details");
  element(details, "summary", object.names[0]);
  const fill = () => {
    const table = element(details, "table");
    for (const [name, value] of object.attributes) {
      const row = element(table, "tr");
      element(row, "th", box.ghost ? `${name} was` : name);
      element(row, "td", value);
    }
  };
  details.open = open;
  if (open) fill(); else details.addEventListener("toggle", fill, {once: true});
}

function fillPanel(box, object) {
  const details = part("details"), others = list => list.filter(other => other !== object);
  details.replaceChildren();
  element(details, "h2", object.description);
  if (object.place) element(details, "p", object.place);
  if (box.nearby.includes(object)) element(details, "p", `It has no box of its own; the nearest is ${box.name}.`);
  const marks = element(details, "ul");
  for (const mark of box.marks) element(marks, "li", mark.text).style.setProperty("--tone", mark.color);
  if (box.ghost) element(details, "p", "It is no longer here. What follows is from the golden file.");
  addObject(details, box, object, true);
  others(box.objects).forEach(each => addObject(details, box, each, box.objects.length <= 8));
  if (others(box.nearby).length) element(details, "h3", "Nearby, without a box");
  others(box.nearby).forEach(each => addObject(details, box, each, false));
}

function choose(box, object = box?.objects[0]) {
  const top = main.getBoundingClientRect().top;
  chosen?.node.classList.remove("chosen");
  chosen = box;
  panel.hidden = !box;
  // On a small screen the header makes way, and the picture must not jump with it.
  document.body.classList.toggle("reading", !!box);
  const jump = top - main.getBoundingClientRect().top;
  if (jump) pan(0, jump);
  if (!box) return;
  box.node.classList.add("chosen");
  fillPanel(box, object);
  panel.scrollTop = 0;
}

function openPanel(box, from, bringIntoView) {
  choose(box);
  bringIntoView(box);
  opener = from;
  panel.focus({preventScroll: true});
}

function closePanel() {
  if (!chosen) return;
  choose(null);
  opener.focus({preventScroll: true});
}

// Search.

let matches = [], current = -1;
const plain = text => text.toLowerCase().replace(/\s+/g, " ").trim();

function learnWords(box) {
  const labels = [...box.node.children].filter(node => node.tagName === "text").map(node => node.textContent);
  box.words = [box.name, ...labels.flatMap(label => label.split(" · "))].map(plain);
  box.text = plain([box.name, ...labels, ...box.marks.map(mark => mark.text)].join(" "));
  box.all = [...box.objects, ...box.nearby];
  for (const object of box.all) {
    object.words = object.names.map(plain);
    object.text = plain([...object.names, object.description].join("\n"));
  }
}

// Each way gives the object that it finds in a box. The first way that finds any wins, so "cpu:1" is not cpu:10.
function waysToFind(wanted) {
  const rank = /^ranks?[ :]?(\d+)$/.exec(wanted)?.[1];
  const named = (box, name) => box.all.find(object => object.words.includes(name));
  const hasRank = box => box.marks.some(mark => mark.ranks.some(([first, last]) => first <= rank && rank <= last));
  if (rank && boxes.some(box => box.marks.some(mark => mark.ranks.length))) {
    return [box => hasRank(box) && box.objects[0]];
  }
  return [box => named(box, wanted) ?? (box.words.includes(wanted) && box.objects[0]),
          box => named(box, wanted.replace(/ (node )?/, ":")),
          box => box.objects.find(object => object.text.includes(wanted)) ??
                 (box.text.includes(wanted) && box.objects[0]),
          box => box.nearby.find(object => object.text.includes(wanted))];
}

function search() {
  const wanted = plain(field.value);
  boxes.forEach(box => box.all || learnWords(box));
  let found = [];
  for (const way of wanted ? waysToFind(wanted) : []) {
    if (!found.length) found = boxes.map(box => ({box, object: way(box)})).filter(match => match.object);
  }
  svg.querySelectorAll(".found").forEach(node => node.classList.remove("found"));
  found.forEach(match => match.box.node.classList.add("found"));
  // A device may have two boxes, as in a panel of links.
  const seen = new Set(), isNew = key => !seen.has(key) && seen.add(key);
  matches = found.filter(({box}) => isNew(`${box.ghost} ${box.objects[0].names[0]}`));
  matches.sort((one, other) => one.box.ghost - other.box.ghost);
  current = -1;
  part("status").textContent = wanted ? `${matches.length} found` : "";
}

function showMatch(step) {
  current = (Math.max(current, -step) + step + matches.length) % matches.length;
  const {box, object} = matches[current];
  choose(box, object);
  zoomTo(box);
  opener = box.node;
  part("status").textContent = `${current + 1} of ${matches.length}`;
}

field.addEventListener("input", search);
field.addEventListener("keydown", event => {
  if (event.key === "Enter" && matches.length) showMatch(event.shiftKey ? -1 : 1);
});

// The mouse, the trackpad and fingers.

const pointers = new Map();
let travelled = 0, clicked = null;

function grip() {
  const [one, other = one] = pointers.values();
  return {x: (one.x + other.x) / 2, y: (one.y + other.y) / 2, span: Math.hypot(one.x - other.x, one.y - other.y)};
}

main.addEventListener("pointerdown", event => {
  if (event.button) return;
  if (event.isPrimary) pointers.clear();
  travelled = event.isPrimary ? 0 : Infinity;
  pointers.set(event.pointerId, {x: event.clientX, y: event.clientY});
});
addEventListener("pointermove", event => {
  if (!event.buttons) pointers.delete(event.pointerId);
  if (!pointers.has(event.pointerId)) return;
  const before = grip();
  pointers.set(event.pointerId, {x: event.clientX, y: event.clientY});
  const after = grip();
  travelled += Math.hypot(after.x - before.x, after.y - before.y);
  pan(after.x - before.x, after.y - before.y);
  if (before.span && after.span) zoom(after.span / before.span, after);
});
for (const end of ["pointerup", "pointercancel"]) addEventListener(end, event => pointers.delete(event.pointerId));

main.addEventListener("wheel", event => {
  event.preventDefault();
  const unit = [1, 32, main.clientHeight][event.deltaMode], x = event.deltaX * unit, y = event.deltaY * unit;
  // A pinch on a trackpad comes as small turns of the wheel with Ctrl.
  const turn = event.ctrlKey ? Math.min(Math.max(y, -30), 30) / 100 : y / 600;
  if (Math.abs(x) > Math.abs(y) || event.shiftKey) pan(-(x || y), 0);
  else zoom(Math.exp(-turn), {x: event.clientX, y: event.clientY});
}, {passive: false});

main.addEventListener("click", event => {
  clicked = travelled < 10 && boxAt(event.target);
  if (clicked) openPanel(clicked, clicked.node, reveal);
});
// The first click of two may have moved the box, or put the panel over it.
for (const type of ["mousedown", "click"]) {
  addEventListener(type, event => {
    if (event.detail < 2) clicked = null;
    if (!clicked) return;
    event.preventDefault();
    event.stopPropagation();
    if (type === "click") zoomTo(clicked);
  }, {capture: true});
}

// The keyboard and the buttons.

main.addEventListener("focusin", ({target}) => target.matches("g:focus-visible") && reveal(boxAt(target)));
main.addEventListener("keydown", event => {
  const box = (event.key === "Enter" || event.key === " ") && boxAt(event.target);
  if (!box) return;
  event.preventDefault();
  openPanel(box, box.node, reveal);
});
document.querySelector("header").addEventListener("click", event => {
  const link = event.target.closest("a"), box = boxOfItem.get(link?.dataset.item);
  if (!box) return;
  event.preventDefault();
  openPanel(clicked = box, link, zoomTo);
});

const keys = {"/": () => field.select(), "+": () => zoom(1.25), "=": () => zoom(1.25), "-": () => zoom(0.8), "0": fit};
const arrows = {ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1]};
addEventListener("keydown", event => {
  if (event.key === "Escape") closePanel();
  if (event.target === field || event.ctrlKey || event.metaKey || event.altKey) return;
  const [x, y] = arrows[event.key] ?? [];
  // Up and down scroll the header and the panel.
  if (x || (y && !event.target.closest("aside, header"))) pan(x * main.clientWidth / 10, y * main.clientHeight / 10);
  else if (keys[event.key]) keys[event.key]();
  else return;
  event.preventDefault();
});
part("zoom-in").addEventListener("click", keys["+"]);
part("zoom-out").addEventListener("click", keys["-"]);
part("fit").addEventListener("click", fit);
part("close").addEventListener("click", closePanel);
new ResizeObserver(() => view.fitted && !chosen && fit()).observe(main);
fit();
)js";

}  // namespace topofile::drawing::html
