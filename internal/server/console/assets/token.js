// Keeps the API's token for as long as the tab lives, and asks for it.

import { h } from "./dom.js";
import { field, openDialog } from "./widgets.js";

const storageKey = "weir-token";

/** @type {?Promise<void>} Calls that are refused together share one question. */
let asking = null;

/** @returns {?string} */
export const token = () => sessionStorage.getItem(storageKey);

/** Resolves once the dialog has closed. @returns {Promise<void>} */
export function askForToken() {
  asking ??= new Promise((resolve) => {
    const input = h("input", { type: "password", required: true, pattern: "[ -~]+", title: "ASCII characters", autocomplete: "off" });
    const form = h("form", { method: "dialog", class: "stack", onsubmit: () => sessionStorage.setItem(storageKey, input.value.trim()) },
      h("p", { class: "muted" }, token() ? "That token was refused." : "This server asks for the token that it was given as WEIR_TOKEN."),
      field("Token", input),
      h("footer", {}, h("button", { class: "primary" }, "Sign in")));
    openDialog("Sign in to Weir", form).addEventListener("close", () => {
      asking = null;
      resolve();
    });
  });
  return asking;
}
