// Answers from the service's API.

import { Problem, Unreachable } from "socinf/data/problem.js";
import { query } from "socinf/lib/route.js";

const RETRY_MS = 3000;
const TIMEOUT_MS = 60_000;

// Built afresh, since `fetch` refuses a base address that has the token in it as a password.
const address = (path) => new URL(path, location.origin + location.pathname);

async function get(name, subject, values = {}) {
  const path = `api/${name}${subject == null ? "" : `/${encodeURIComponent(subject)}`}${query(values)}`;
  const response = await fetch(address(path), { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => null);
  if (!response) throw new Unreachable("The service can’t be reached.");
  const answer = await response.json().catch(() => null);
  if (!answer) throw new Problem(`The service answered with status ${response.status}.`);
  if (!response.ok) throw new Problem(answer.error);
  return answer;
}

/** A hidden tab lets go of its stream, because a browser allows each host only six connections. */
function subscribe(onNews) {
  let stream, retry;
  function connect() {
    clearTimeout(retry);
    stream?.close();
    if (document.hidden) return;
    stream = new EventSource(address("api/updates"));
    stream.addEventListener("tick", onNews);
    stream.onerror = () => {
      stream.close();
      retry = setTimeout(connect, RETRY_MS);
      onNews();
    };
  }
  document.addEventListener("visibilitychange", connect);
  connect();
}

export const live = {
  isLive: true,
  plotly: address("static/plotly.min.js"),
  subscribe,
  holds: () => true,
  overview: (at) => get("rankings", null, { at }),
  ranking: (key, at) => get("rankings", key, { at }),
  timeline: (key, user, former) => get("history", key, { user, former }),
  user: (id, topic) => get("user", null, { id, topic }),
  users: (q, limit) => get("users", null, { q, limit }),
  topics: (q, limit) => get("topics", null, { q, limit }),
  alerts: (limit) => get("alerts", null, { limit }),
  heatMap: (topic) => get("heat-map", null, { topic }),
  popularity: (key) => get("popularity", key),
  status: () => get("status"),
};
