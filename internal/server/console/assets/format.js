// Spells numbers and times. Times are in the browser's zone.

const whole = new Intl.NumberFormat("en");
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const timeOfDay = new Intl.DateTimeFormat("en", { timeStyle: "medium", hourCycle: "h23" });
const dayAndMinute = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** @param {number} n @returns {string} */
export const count = (n) => whole.format(n);

/** @param {number} n @returns {string} */
export const compact = (n) => short.format(n > 0.01 ? Number(n.toFixed(2)) : n);

/** @param {number} n @param {string} noun @returns {string} */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n @returns {string} */
export function bytes(n) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(n, 1)) / 10));
  return `${count(Number((n / 1024 ** power).toPrecision(3)))} ${["B", "KB", "MB", "GB", "TB", "PB"][power]}`;
}

/** @param {number} seconds @returns {string} */
export function duration(seconds) {
  const [size, unit] = [[86400, "days"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.max(0, Math.round(seconds / size))} ${unit}`;
}

/** @param {string} earlier @param {string} later @returns {number} */
export const secondsBetween = (earlier, later) => (Date.parse(later) - Date.parse(earlier)) / 1000;

/** @param {string|number} time @returns {string} */
export const dayAndTime = (time) => dayAndMinute.format(new Date(time));

/** Gives today's times to the second, and others with their day. @param {string|number} time @returns {string} */
export const clock = (time) =>
  new Date(time).toDateString() === new Date().toDateString() ? timeOfDay.format(new Date(time)) : dayAndTime(time);

/** @param {import("./types.js").Place} place @returns {string} */
export const placeName = ({ topic, partition }) => `${topic}/${partition}`;

/** @param {{first: number, next: number}} span @returns {string} */
export const offsets = ({ first, next }) => `${count(first)}–${count(next - 1)}`;

/** @param {string} word @returns {string} */
export const capital = (word) => word[0].toUpperCase() + word.slice(1);
