// Rejects by reason. Counting them reads their files, so it happens once, and then only when asked.

import { call } from "./api.js";
import { h, svg } from "./dom.js";
import { count, placeName, plural } from "./format.js";
import { card, empty, perform } from "./widgets.js";

/** @param {{rejected: number, reasons: import("./types.js").RejectGroup[]}} rejects @returns {HTMLElement} */
function reasonList({ rejected, reasons }) {
  if (!reasons.length) return empty("No rejects are left to replay.");
  return h("ol", { class: "scroll reasons" }, reasons.map(({ topic, reason, count: records, example }) =>
    h("li", {},
      h("div", { class: "spread" }, h("span", {}, reason), h("b", {}, count(records))),
      svg("svg", { class: "share", "aria-hidden": "true" }, svg("rect", { class: "bar", width: `${(100 * records) / rejected}%`, height: "100%" })),
      h("small", { class: "muted" }, `Such as ${placeName({ topic, ...example })}@${example.offset}`, example.reason !== reason && `: ${example.reason}`))));
}

/** @param {string} path @returns {{element: HTMLElement, show: (rejected: number) => void}} */
export function rejectsCard(path) {
  let latest = 0;
  /** @type {?number} The job's total when they were last counted. */
  let counted = null;
  const body = h("div", {}, empty("No record has been rejected."));
  const since = h("span", { class: "muted" });
  const button = h("button", { onclick: recount }, "Count again");

  function recount() {
    counted = latest;
    since.textContent = "";
    perform(button, body, () => call(`${path}/rejects`).then(reasonList));
  }

  return {
    element: card("Rejects by reason", h("div", { class: "tools" }, since, button), body),
    show(rejected) {
      latest = rejected;
      if (counted === null && rejected > 0) {
        body.replaceChildren(empty("Counting…"));
        recount();
      }
      button.hidden = counted === null;
      since.textContent = rejected > counted ? `${plural(rejected - counted, "reject")} since` : "";
    },
  };
}
