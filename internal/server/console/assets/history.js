// Turns a job's history, in which `read` only counts up, into throughput.

import { secondsBetween } from "./format.js";

/** @typedef {import("./types.js").Point} Point */

/** Gives the records committed between each look and the one before. @param {Point[]} history @returns {{from: string, to: string, records: number}[]} */
export const bursts = (history) =>
  history.slice(1).map((point, i) => ({ from: history[i].at, to: point.at, records: Math.max(0, point.read - history[i].read) }));

/** @param {Point[]} history @returns {number} in seconds */
export const extent = (history) => (history.length > 1 ? secondsBetween(history[0].at, history.at(-1).at) : 0);

/**
 * Averages over the whole history, because between two looks a commit either is there or is not.
 * @param {Point[]} history @returns {?number} records a second
 */
export const rate = (history) =>
  extent(history) > 0 ? bursts(history).reduce((sum, burst) => sum + burst.records, 0) / extent(history) : null;
