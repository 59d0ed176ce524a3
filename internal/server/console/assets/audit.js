// Runs the audit, and shows what it found.

import { call } from "./api.js";
import { h } from "./dom.js";
import { bytes, capital, clock, count, offsets, placeName, plural } from "./format.js";
import { card, empty, notice, perform, table } from "./widgets.js";

/** @typedef {import("./types.js").Audit} Audit */

/** @type {import("./widgets.js").Column<Audit["exceptions"][number]>[]} */
const exceptionColumns = [
  { title: "Exception", cell: (exception) => capital(exception.kind) },
  { title: "Partition", cell: (exception) => h("div", { class: "name" }, placeName(exception)) },
  { title: "Offsets", class: "time", cell: offsets },
  { title: "Note", class: "wide", cell: (exception) => exception.note },
];

/** @param {Audit} audit @returns {import("./dom.js").Child} */
function findings(audit) {
  const reason = `At ${clock(Date.now())}: ${count(audit.read)} read = ${count(audit.landed)} landed + ${count(audit.rejected)} rejected + ` +
    `${count(audit.dropped)} dropped, in ${plural(audit.commits, "commit")} and ${plural(audit.files, "file")} (${bytes(audit.bytes)}).`;
  const problems = [...audit.problems, ...(audit.more_problems ? [`and ${count(audit.more_problems)} more`] : [])];
  return [
    audit.holds ? notice("good", "The audit holds", { reason }) : notice("bad", "The audit fails", { reason }),
    problems.length > 0 && table([{ title: "Problem", class: "wide", cell: String }], problems),
    audit.exceptions.length > 0 && table(exceptionColumns, audit.exceptions),
  ];
}

/** @param {string} path @returns {HTMLElement} */
export function auditCard(path) {
  const body = h("div", { class: "stack", role: "status" }, empty("Check that every offset is accounted for, and that every file is there."));
  const button = h("button", { onclick: () => perform(button, body, () => call(`${path}/audit`, { body: {} }).then(findings)) }, "Run audit");
  return card("Audit", button, body);
}
