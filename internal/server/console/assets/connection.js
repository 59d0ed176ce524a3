// Says when what the page shows is no longer live.

import { call } from "./api.js";
import { patch } from "./dom.js";
import { clock } from "./format.js";
import { poll, timeout } from "./poll.js";
import { notice } from "./widgets.js";

/**
 * Polls the one resource that a page stands on.
 * @param {AbortSignal} left @param {string} path @param {(reply: object) => void} show
 * @returns {() => void} asks again at once
 */
export function follow(left, path, show) {
  let answeredAt = 0;
  report(null, answeredAt);
  return poll(left, () => call(path, { timeout }).then(
    (reply) => {
      if (left.aborted) return;
      answeredAt = Date.now();
      report(null, answeredAt);
      show(reply);
    },
    (failure) => {
      if (!left.aborted) report(failure, answeredAt);
    }));
}

/** @param {?import("./api.js").Failure} failure @param {number} answeredAt */
function report(failure, answeredAt) {
  document.body.classList.toggle("stale", Boolean(failure));
  patch(document.getElementById("connection"), failure && notice("bad", failure.reason, {
    reason: `${answeredAt ? `This page is as of ${clock(answeredAt)}. ` : ""}The console keeps trying.`,
    next: failure.next,
  }));
}
