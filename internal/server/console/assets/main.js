// Chooses the theme, and the page that the address names.

import { h, patch } from "./dom.js";
import { jobPage } from "./job.js";
import { overviewPage } from "./overview.js";

const main = document.querySelector("main");
let page = new AbortController();

function route() {
  page.abort();
  page = new AbortController();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  const name = new URLSearchParams(location.hash.replace(/^#\/?/, "")).get("job");
  document.title = `${name || "Jobs"} · Weir`;
  patch(document.getElementById("trail"), h("a", { href: "#/" }, "Jobs"), name && h("span", { "aria-current": "page" }, name));
  main.replaceChildren(...(name ? jobPage(name, page.signal) : overviewPage(page.signal)));
}

function offerThemes() {
  const choice = document.getElementById("theme");
  choice.value = document.documentElement.dataset.theme = localStorage.getItem("weir-theme") ?? "system";
  choice.addEventListener("change", () => {
    document.documentElement.dataset.theme = choice.value;
    localStorage.setItem("weir-theme", choice.value);
  });
}

addEventListener("hashchange", () => {
  route();
  scrollTo(0, 0);
  main.querySelector("h1").focus({ preventScroll: true });
});
offerThemes();
route();
