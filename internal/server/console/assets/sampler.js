// Shows records beside the rows that the job would make of them.

import { call } from "./api.js";
import { h } from "./dom.js";
import { count, placeName } from "./format.js";
import { badge, card, empty, form } from "./widgets.js";

const longest = 10000; // characters shown of one value

const tones = { landed: "good", rejected: "bad", dropped: "plain" };

/**
 * Keeps a number's digits where a double would change them, as it does a 64-bit id.
 * @param {string} _key @param {unknown} value @param {{source?: string}} [context] @returns {unknown}
 */
const keepDigits = (_key, value, context) =>
  typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;

/** @param {string} label @param {string} text @returns {HTMLElement} */
const block = (label, text) =>
  h("div", {}, h("h3", {}, label, text.length > longest && ` (the first ${count(longest)} of ${count(text.length)} characters)`), h("pre", {}, text.slice(0, longest)));

/** @param {string} label @param {string|undefined} text @param {?string} base64 @returns {?HTMLElement} */
function part(label, text, base64) {
  if (text !== undefined) return block(label, text);
  return base64 ? block(`${label}, in base64`, base64) : null;
}

/** @param {import("./types.js").SampledRecord} record @returns {HTMLElement} */
const shown = (record) =>
  h("li", {},
    h("div", { class: "tools" },
      badge(tones[record.outcome], record.outcome),
      h("b", {}, `${placeName(record)}@${JSON.stringify(record.offset)}`),
      h("span", { class: "muted" }, record.reason ?? record.bucket)),
    h("div", { class: "pair" },
      h("div", {}, part("Key", record.key, record.key_base64), part("Value", record.value, record.value_base64)),
      record.row != null && block("Row", JSON.stringify(record.row, null, 1).replace(/\n */g, " "))));

/** @param {string} path @returns {HTMLElement} */
export function samplerCard(path) {
  const from = h("input", { value: "earliest", required: true, size: 16, spellcheck: "false", title: "earliest, latest, an offset, a time, or -2h" });
  const n = h("input", { type: "number", value: 5, min: 1, max: 100, required: true });
  const button = h("button", {}, "Sample");
  const body = h("div", {}, empty("See records beside the rows that this job makes of them. Nothing is written."));
  const sample = async () => {
    const { records } = await call(`${path}/sample?${new URLSearchParams({ from: from.value.trim(), n: n.value })}`, { reviver: keepDigits });
    return records.length ? h("ol", { class: "records" }, records.map(shown)) : empty("There are no records from that position on.");
  };
  return card("Sampler", form("tools", button, body, sample, h("label", {}, "From ", from), h("label", {}, "Records ", n), button), body);
}
