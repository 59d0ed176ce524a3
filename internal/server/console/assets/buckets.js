// The latest buckets of time, which are usually hours: sealed ones are complete, open ones may still grow.

import { h } from "./dom.js";
import { compact, dayAndTime, plural } from "./format.js";
import { icon } from "./icons.js";
import { empty } from "./widgets.js";

/** @typedef {import("./types.js").Bucket} Bucket */

/** @param {Bucket} bucket @returns {HTMLElement} */
function cell({ start, end, sealed, rows }) {
  const label = `${dayAndTime(start)} to ${dayAndTime(end)}: ${sealed ? "sealed" : "open"}, ${plural(rows, "row")}`;
  return h("li", { class: sealed ? "sealed" : "open", title: label, "aria-label": label },
    h("b", {}, icon(sealed ? "check" : "clock"), new Date(start).toTimeString().slice(0, 5)), compact(rows));
}

/** @param {Bucket[]} buckets newest first @returns {import("./dom.js").Child} */
export function bucketGrid(buckets) {
  if (!buckets.length) return empty("None yet. Only jobs that land files have them.");
  const days = Map.groupBy(buckets, ({ topic, start }) => `${topic} · ${new Date(start).toLocaleDateString("en", { dateStyle: "medium" })}`);
  return h("div", { class: "scroll days" }, [...days].map(([day, group]) => [h("h3", {}, day), h("ol", { class: "buckets" }, group.reverse().map(cell))]));
}

/** @returns {HTMLElement} */
export const bucketLegend = () =>
  h("div", { class: "legend" }, h("span", {}, icon("check"), "Sealed"), h("span", {}, icon("clock"), "Open"));
