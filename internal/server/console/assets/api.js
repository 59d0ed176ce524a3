// Calls the server.

import { askForToken, token } from "./token.js";

/** A call that failed. Its status is 0 if no reply came. */
export class Failure extends Error {
  /** @param {number} status @param {string} reason @param {string} [next] */
  constructor(status, reason, next) {
    super(reason);
    this.status = status;
    this.reason = reason;
    this.next = next;
  }
}

/** @param {string} name @returns {string} */
export const jobPath = (name) => `jobs/${encodeURIComponent(name)}`;

/**
 * Makes a GET, or with a body a POST. On 401 it asks for the token and tries again.
 * @param {string} path below /api/
 * @param {{body?: object, timeout?: number, reviver?: Function}} [options] the timeout is in milliseconds
 * @returns {Promise<object>}
 */
export async function call(path, { body, timeout, reviver } = {}) {
  for (;;) {
    const sent = token();
    const { status, text } = await exchange(path, sent, body, timeout);
    if (status !== 401) return parse(status, text, reviver);
    if (sent === token()) await askForToken();
  }
}

/**
 * @param {string} path @param {?string} bearer @param {object} [body] @param {number} [timeout]
 * @returns {Promise<{status: number, text: string}>}
 */
async function exchange(path, bearer, body, timeout) {
  try {
    const response = await fetch(`api/${path}`, {
      method: body ? "POST" : "GET",
      headers: { ...(bearer && { Authorization: `Bearer ${bearer}` }), ...(body && { "Content-Type": "application/json" }) },
      body: JSON.stringify(body),
      signal: timeout ? AbortSignal.timeout(timeout) : null,
    });
    return { status: response.status, text: await response.text() };
  } catch {
    throw new Failure(0, "The server cannot be reached.", body && "once it is back, check whether this took effect");
  }
}

/** @param {number} status @param {string} text @param {Function} [reviver] @returns {object} */
function parse(status, text, reviver) {
  let reply;
  try {
    reply = JSON.parse(text, reviver);
  } catch {
    throw new Failure(status, `The reply, with status ${status}, is not JSON.`, "check any proxy in front of Weir");
  }
  if (status >= 400) throw new Failure(status, reply.reason, reply.next);
  return reply;
}
