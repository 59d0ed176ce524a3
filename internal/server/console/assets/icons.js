// Each state has a shape of its own, so that colour is never the only sign.

import { svg } from "./dom.js";

const ring = "M8 1.75a6.25 6.25 0 1 0 .01 0z";
const paths = {
  play: "M4.5 2.75v10.5L13 8z",
  check: "M3 8.5l3.25 3.25L13 4.5",
  clock: `${ring}M8 4.75V8l2.25 1.5`,
  pause: "M5.5 3.5v9M10.5 3.5v9",
  cross: `${ring}M5.9 5.9l4.2 4.2M10.1 5.9l-4.2 4.2`,
  warning: "M8 2l6.5 11.5h-13zM8 6.5V9M8 11.25v.01",
  dash: "M4 8h8",
};

/** @typedef {keyof typeof paths} Icon */

/** @param {Icon} name @returns {SVGElement} */
export const icon = (name) => svg("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: paths[name] }));
