#pragma once
#include <string_view>

/// The fixed parts of the HTML page, but for its script. The picture's ids come from device names, so a rule names
/// the element as well as its id.
namespace topofile::drawing::html {

inline constexpr std::string_view style = R"css(
* { box-sizing: border-box; }
body { margin: 0; height: 100vh; height: 100dvh; display: grid; background: var(--paper); color: var(--ink);
       grid-template: "header header" auto "nav nav" auto "main aside" minmax(0, 1fr) / minmax(0, 1fr) auto;
       font: 14px/1.4 var(--font); }
header { grid-area: header; max-height: 35vh; overflow: auto; padding: 10px 12px 6px; overflow-wrap: anywhere; }
h1 { margin: 0 0 2px; font-size: 20px; }
h1 small { font-size: inherit; font-weight: normal; color: var(--muted); }
p { margin: 0 0 2px; }
a { color: inherit; }
ul { margin: 0 0 6px; padding: 0; list-style: none; }
li { margin: 3px 0; padding: 2px 8px; border-left: 4px solid var(--tone); }
summary { padding: 4px 0; font-weight: bold; cursor: pointer; }
nav { grid-area: nav; display: flex; gap: 8px; align-items: center; padding: 8px 12px; white-space: nowrap;
      border: solid var(--line); border-width: 1px 0; }
input, button { font: inherit; color: inherit; background: none; border: 1px solid var(--line); border-radius: 4px;
                padding: 5px 10px; }
input { flex: 0 1 28em; min-width: 0; }
button { cursor: pointer; }
nav span, th, aside p { color: var(--muted); }
span#help { flex: 1 1 0; overflow: hidden; text-overflow: ellipsis; text-align: right; font-size: 12px; }
main { grid-area: main; overflow: hidden; overflow: clip; cursor: grab; touch-action: none;
       -webkit-user-select: none; user-select: none; }
main > div { width: 100%; height: 100%; transform-origin: 0 0; will-change: transform; }
main svg { display: block; width: 100%; height: 100%; }
g[tabindex] { cursor: pointer; outline: none; -webkit-tap-highlight-color: transparent; }
g:is(.found, .chosen, :focus-visible) > rect:not([stroke-width="0"]) {
  stroke: var(--ink); stroke-width: 2.5; vector-effect: non-scaling-stroke; }
g:is(.chosen, :focus-visible) > rect:not([stroke-width="0"]) { stroke-width: 4.5; }
aside { grid-area: aside; width: min(28em, 45vw); overflow: auto; padding: 12px; border-left: 1px solid var(--line);
        outline-offset: -2px; overflow-wrap: anywhere; }
button#close { float: right; margin: 0 0 4px 8px; }
h2 { margin: 4px 0; font-size: 16px; }
h3 { margin: 12px 0 0; font-size: inherit; font-weight: normal; color: var(--muted); }
aside ul { margin-top: 8px; clear: both; }
table { margin: 0 0 8px 14px; border-collapse: collapse; }
th, td { padding: 2px 10px 2px 0; text-align: left; vertical-align: top; font-weight: normal; }
th { white-space: nowrap; }
@media screen and (max-width: 700px) {
  body { grid-template: "header" auto "nav" auto "main" minmax(0, 1fr) "aside" auto / minmax(0, 1fr);
         font-size: 16px; }
  aside { width: auto; height: 50vh; border: solid var(--line); border-width: 1px 0 0; }
  input { flex: 1 1 0; }
  button { min-width: 40px; min-height: 40px; }
  li { padding: 4px 8px; }
  span#help { display: none; }
}
@media screen and (max-width: 700px), screen and (max-height: 500px) { body.reading header { display: none; } }
@media print {
  body { display: block; height: auto; }
  header { max-height: none; }
  nav, aside { display: none; }
  main > div { transform: none !important; }
  main svg { width: 100% !important; height: auto !important; }
}
)css";

/// The panel follows the search field, so that Tab leads from one to the other.
inline constexpr std::string_view controls = R"html(<nav>
<button id="zoom-in" aria-label="Zoom in">+</button>
<button id="zoom-out" aria-label="Zoom out">&minus;</button>
<button id="fit">Fit</button>
<input id="search" type="search" aria-label="Search" placeholder="Search: GPU 2, mlx5_0, cpu:17, a slot, a serial">
<span id="status" role="status"></span>
<span id="help">/ search &middot; Tab next box &middot; Enter details &middot; arrows pan &middot; + &minus; 0 zoom</span>
</nav>
<aside id="panel" aria-label="Details" tabindex="0" hidden>
<button id="close">Close</button><div id="details"></div>
</aside>
)html";

}  // namespace topofile::drawing::html
