// Shows the view that the address names, and shows it again at each tick.

import { drawCharts } from "socinf/charts/chart.js";
import { Problem, Unreachable } from "socinf/data/problem.js";
import { source } from "socinf/data/source.js";
import { h, patch } from "socinf/lib/dom.js";
import { here, link } from "socinf/lib/route.js";
import { empty, heading } from "socinf/parts/layout.js";
import { startSearch } from "socinf/parts/search.js";
import { showState } from "socinf/parts/state.js";
import { alerts } from "socinf/views/alerts.js";
import { health } from "socinf/views/health.js";
import { overview } from "socinf/views/overview.js";
import { ranking } from "socinf/views/ranking.js";
import { topic } from "socinf/views/topic.js";
import { topics } from "socinf/views/topics.js";
import { user } from "socinf/views/user.js";

const VIEWS = new Map(Object.entries({ overview, ranking, topics, topic, user, alerts, health }));
const MENU = { overview: "Overview", ranking: "Rankings", topics: "Topics", alerts: "Alerts", health: "Health" };
const CHECK_MS = 10_000; // a service that has stalled sends nothing, so ask

const main = document.querySelector("main");
let shown = {}; // the address, subject and ticks on the screen
let busy = false;
let wanted = false;
let paused = false;

/** One at a time, so that a slow service is never sent a pile of requests. */
async function refresh() {
  wanted = true;
  if (busy) return;
  busy = true;
  try {
    while (wanted) {
      wanted = false;
      await update();
    }
  } finally {
    busy = false;
    main.ariaBusy = "false";
  }
}

async function update() {
  const address = location.hash;
  const route = here();
  const pause = { paused, toggle: () => ((paused = !paused), refresh()) };
  try {
    const status = await source.status();
    // Health tells how long ago the last tick was, so it changes between ticks too.
    const ticks =
      route.view === "health"
        ? status.now
        : status.shards.map((shard) => `${shard.sequence} ${shard.wall_time}`).join();
    if (address !== shown.address || (ticks !== shown.ticks && !paused)) {
      const content = await build(route, status);
      if (address === location.hash) show(route, content, { address, ticks });
    }
    showState({ status, pause });
  } catch (error) {
    if (!(error instanceof Unreachable || error instanceof Problem)) throw error;
    showState({ problem: error.message, pause });
  }
}

async function build(route, status) {
  const view = VIEWS.get(route.view);
  const home = h("a", { href: link("overview") }, "Go to the overview");
  if (!view) return [heading("No such page"), empty(home)];
  if (!status.shards.length) {
    return [
      heading("Waiting for the first tick"),
      empty("The rankings will appear here as soon as they have been computed."),
    ];
  }
  try {
    return await view(route, status);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return [heading("Not available"), empty(error.message), empty(home)];
  }
}

function show(route, content, state) {
  const subject = JSON.stringify([route.view, route.id, route.name]);
  const section = route.view === "topic" ? "topics" : route.view;
  const item = ([view, label]) => h("a", { href: link(view), "aria-current": view === section && "page" }, label);
  patch(document.querySelector("header nav"), Object.entries(MENU).map(item));
  patch(main, h("div.view", { "data-key": subject }, content));
  document.title = `${main.querySelector("h1").textContent} · socinf`;
  if (shown.subject && shown.subject !== subject) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  shown = { ...state, subject };
  drawCharts();
}

addEventListener("hashchange", () => {
  main.ariaBusy = "true";
  refresh();
});
matchMedia("(prefers-color-scheme: dark)").onchange = () => {
  shown.address = null; // the charts have their colours built in
  refresh();
};
document.getElementById("skip").onclick = () => main.focus();
startSearch(document.querySelector("search"));
source.subscribe(refresh);
if (source.isLive) setInterval(() => document.hidden || refresh(), CHECK_MS);
refresh();
