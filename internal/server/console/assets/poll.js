// Repeats a page's calls while the page is open and in view.

const gap = 2000;

/** How long a polled call may take before the server counts as unreachable, in milliseconds. */
export const timeout = 15000;

/**
 * Runs look now, and again a pause after each run ends, so that a slow server is never asked twice at once.
 * @param {AbortSignal} left @param {() => Promise<void>} look @param {number} [pause] in milliseconds
 * @returns {() => void} cuts the pause short
 */
export function poll(left, look, pause = gap) {
  let wake = () => {};
  document.addEventListener("visibilitychange", () => wake(), { signal: left });
  (async () => {
    while (!left.aborted) {
      const woken = new Promise((resolve) => (wake = resolve));
      if (!document.hidden) await look().catch(reportError);
      await Promise.race([woken, new Promise((resolve) => setTimeout(resolve, pause))]);
    }
  })();
  return () => wake();
}
