// The pieces that every page is made of.

import { h, patch } from "./dom.js";
import { capital, count } from "./format.js";
import { icon } from "./icons.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"good"|"busy"|"warn"|"bad"|"plain"} Tone */

/** @type {Record<Tone, import("./icons.js").Icon>} */
const toneIcons = { good: "check", busy: "play", warn: "warning", bad: "cross", plain: "dash" };

/** @param {Tone} tone @param {string} word @param {import("./icons.js").Icon} [shape] @returns {HTMLElement} */
export const badge = (tone, word, shape = toneIcons[tone]) => h("span", { class: `badge ${tone}` }, icon(shape), capital(word));

/**
 * @param {Tone} tone @param {string} title @param {{reason?: string, next?: string}} [details]
 * @param {import("./icons.js").Icon} [shape] @returns {HTMLElement}
 */
export const notice = (tone, title, { reason, next } = {}, shape = toneIcons[tone]) =>
  h("div", { class: `notice ${tone}` }, icon(shape),
    h("div", {}, h("strong", {}, title), reason && h("p", {}, reason), next && h("p", { class: "muted" }, `Try: ${next}`)));

/** @param {import("./api.js").Failure} failure @returns {HTMLElement} */
export const failed = (failure) => notice("bad", "That did not work", { reason: failure.message, next: failure.next });

/** @param {string} title @param {Child} tools @param {...Child} body @returns {HTMLElement} */
export const card = (title, tools, ...body) =>
  h("section", { class: "card", "aria-label": title }, h("header", {}, h("h2", {}, title), tools), body);

/** @param {string} label @param {string} value @param {Child} detail @returns {HTMLElement} */
export const tile = (label, value, detail) =>
  h("div", { class: "tile", role: "group", "aria-label": label },
    h("div", { class: "label" }, label), h("div", { class: "value" }, value), h("div", { class: "muted" }, detail));

/** @param {string} text @returns {HTMLElement} */
export const empty = (text) => h("p", { class: "empty" }, text);

/** @param {string} label @param {HTMLElement} control @param {string} [hint] @returns {HTMLElement} */
export const field = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", { class: "muted" }, hint));

/** @template Row @typedef {{title: string, cell: (row: Row) => Child, class?: string}} Column */

/** @template Row @param {string} title @param {(row: Row) => ?number} value @returns {Column<Row>} */
export const numbers = (title, value) => ({ title, class: "number", cell: (row) => (value(row) == null ? "–" : count(value(row))) });

/** @template Row @param {Column<Row>[]} columns @param {Row[]} rows @param {(row: Row) => string|number} [key] @returns {HTMLElement} */
export const table = (columns, rows, key) =>
  h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, columns.map((column) => h("th", { scope: "col", class: column.class }, column.title)))),
    h("tbody", {}, rows.map((row) =>
      h("tr", { "data-key": key?.(row) }, columns.map((column) => h("td", { class: column.class }, column.cell(row))))))));

/** @param {string} title @param {...Child} body @returns {HTMLDialogElement} */
export function openDialog(title, ...body) {
  const dialog = h("dialog", { "aria-label": title, onclose: () => dialog.remove() }, h("h2", {}, title), body);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Does a button's work, one run at a time, and shows what came of it.
 * The button is not disabled meanwhile, since that would take the focus from it.
 * @param {HTMLElement} button @param {HTMLElement} outcome @param {() => Promise<Child>} work
 */
export async function perform(button, outcome, work) {
  if (button.hasAttribute("aria-busy")) return;
  button.setAttribute("aria-busy", "true");
  patch(outcome, await work().catch(failed));
  button.removeAttribute("aria-busy");
}

/**
 * A form that performs its work in place of being sent.
 * @param {string} layout its class @param {HTMLElement} button @param {HTMLElement} outcome
 * @param {() => Promise<Child>} work @param {...Child} body @returns {HTMLFormElement}
 */
export function form(layout, button, outcome, work, ...body) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    perform(button, outcome, work);
  };
  return h("form", { class: layout, onsubmit }, body);
}
