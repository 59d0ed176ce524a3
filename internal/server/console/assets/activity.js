// The cards that a job's own routes feed: hours, commits and errors.

import { call } from "./api.js";
import { bucketGrid, bucketLegend } from "./buckets.js";
import { h, patch } from "./dom.js";
import { bytes, capital, clock } from "./format.js";
import { poll, timeout } from "./poll.js";
import { badge, card, empty, failed, numbers, table } from "./widgets.js";

const pause = 5000; // these read the ledger, so they are asked less often than the job is

/** @type {import("./widgets.js").Column<import("./types.js").Commit>[]} */
const commitColumns = [
  { title: "Time", class: "time", cell: (commit) => clock(commit.at) },
  {
    title: "Commit",
    class: "wide",
    cell: ({ kind, number, note, published }) =>
      [`${capital(kind)} `, h("span", { class: "muted" }, `#${number} ${note ?? ""} `), !published && badge("warn", "unpublished", "clock")],
  },
  numbers("Landed", (commit) => commit.landed),
  { ...numbers("Rejected", (commit) => commit.rejected), class: "number optional" },
  { ...numbers("Files", (commit) => commit.files), class: "number optional" },
  { title: "Size", class: "number optional", cell: (commit) => bytes(commit.bytes) },
];

/** @type {import("./widgets.js").Column<import("./types.js").LoggedError>[]} */
const errorColumns = [
  { title: "Time", class: "time", cell: (error) => clock(error.at) },
  { title: "Message", class: "wide", cell: ({ level, message }) => [level === "error" ? badge("bad", level) : badge("warn", "warning"), ` ${message}`] },
  numbers("Times", (error) => error.count),
];

/** @param {string} path @param {AbortSignal} left */
export function activityCards(path, left) {
  /** @type {?import("./types.js").Job} */
  let job = null;

  /** @param {string} route @param {() => boolean} ready @param {(reply: object) => import("./dom.js").Child} draw */
  function feed(route, ready, draw) {
    const body = h("div", {}, empty("Loading…"));
    const look = async () => {
      // The page itself says when the server is away, and keeps what it last showed.
      if (ready()) await call(`${path}/${route}`, { timeout }).then((reply) => patch(body, draw(reply)), (failure) => failure.status && patch(body, failed(failure)));
    };
    return { body, refresh: poll(left, look, pause) };
  }

  const loaded = () => Boolean(job?.sink);
  const started = () => Boolean(job?.status);
  const hours = feed("buckets?n=48", started, ({ buckets }) => bucketGrid(buckets));
  const commits = feed("commits?n=20", started, (reply) =>
    reply.commits.length ? table(commitColumns, reply.commits, (commit) => commit.number) : empty("No commits yet."));
  const errors = feed("errors", loaded, (reply) =>
    reply.errors.length ? table(errorColumns, reply.errors) : empty("No warnings or errors since this process started."));
  const errorsCard = card("Recent errors", null, errors.body);
  errorsCard.hidden = true;
  const refresh = () => [hours, commits, errors].forEach((each) => each.refresh());
  return {
    buckets: card("Hours", bucketLegend(), hours.body),
    commits: card("Recent commits", null, commits.body),
    errors: errorsCard,
    refresh,
    /** @param {import("./types.js").Job} latest */
    show(latest) {
      const first = !job;
      job = latest;
      errorsCard.hidden = !loaded();
      if (first) refresh();
    },
  };
}
