// Turns a job's history, in which `read` only counts up, into throughput.

import { secondsBetween } from "./format.js";

/** @typedef {import("./types.js").Point} Point */

const averageOver = 300; // seconds: several commits at the default pace
const mostSlots = 80;

/** @param {Point[]} history @returns {number} in seconds */
export const extent = (history) => (history.length > 1 ? secondsBetween(history[0].at, history.at(-1).at) : 0);

/** @param {Point[]} history @returns {{from: number, to: number, records: number}[]} what was committed between looks */
const bursts = (history) =>
  history.slice(1).map((point, i) => ({ from: Date.parse(history[i].at), to: Date.parse(point.at), records: Math.max(0, point.read - history[i].read) }));

/**
 * Averages over minutes, because between two looks a commit either is there or is not.
 * @param {Point[]} history @returns {?{perSecond: number, seconds: number}}
 */
export function throughput(history) {
  const recent = history.filter((point) => secondsBetween(point.at, history.at(-1).at) <= averageOver);
  const seconds = extent(recent);
  return seconds ? { seconds, perSecond: bursts(recent).reduce((sum, burst) => sum + burst.records, 0) / seconds } : null;
}

/** @param {Point[]} history @returns {number} in seconds */
export const slotLength = (history) => [10, 30, 60, 120, 600].find((seconds) => extent(history) / seconds <= mostSlots) ?? 3600;

/**
 * Shares the records out among slots of one length. The server looks more often while somebody
 * watches, so a bar for each look would seem to shrink when the page is opened.
 * @param {Point[]} history @returns {Map<number, number>} records, by the slot's start in milliseconds
 */
export function slots(history) {
  const length = slotLength(history) * 1000;
  const filled = new Map();
  for (const { from, to, records } of bursts(history).filter((burst) => burst.records > 0 && burst.to > burst.from)) {
    for (let start = from - (from % length); start < to; start += length) {
      const overlap = Math.min(to, start + length) - Math.max(from, start);
      filled.set(start, (filled.get(start) ?? 0) + (records * overlap) / (to - from));
    }
  }
  return filled;
}
