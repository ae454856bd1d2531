// Whether what is on the screen is current, and what the reader should know if it is not.

import { source } from "socinf/data/source.js";
import { h, patch } from "socinf/lib/dom.js";
import { count, counted, duration } from "socinf/lib/format.js";

const MISSED_TICKS = 3;
const GRACE_SECONDS = 20;

export const secondsSinceTick = (shard, now) => Math.max(0, (new Date(now) - new Date(shard.wall_time)) / 1000);

/** What is amiss, gravest first, as [label, tone, sentence]. */
export function concerns({ shards, now }) {
  const isLate = (shard) =>
    shard.every_seconds && secondsSinceTick(shard, now) > MISSED_TICKS * shard.every_seconds + GRACE_SECONDS;
  const checks = [
    [
      isLate,
      "Stale",
      "bad",
      (shard) =>
        `The last tick was ${duration(secondsSinceTick(shard, now))} ago, so these rankings may be out of date.`,
    ],
    [
      (shard) => !shard.caught_up,
      "Catching up",
      "warn",
      (shard) =>
        `Working through a backlog${shard.lag ? ` of ${count(shard.lag)} records` : ""}. The rankings are behind the feed.`,
    ],
    [
      (shard) => !shard.converged,
      null,
      "warn",
      () => "A solver did not converge at the last tick, so some scores are approximate.",
    ],
    [
      (shard) => shard.stray_posts,
      null,
      "warn",
      (shard) => `Held back, as dated far past all the others: ${counted(shard.stray_posts, "post")}.`,
    ],
    [
      (shard) => !shard.accounting.accepted,
      "No events",
      "info",
      () => "No event has been accepted yet. Health shows what became of the input.",
    ],
    [
      (shard) => source.isLive && shard.as_of && !shard.window_full && shard.settings.window !== "all",
      null,
      "info",
      () => "The window is still filling: the feed does not yet reach back a whole window, so ranks may shift quickly.",
    ],
  ];
  return checks.flatMap(([applies, label, tone, say]) =>
    shards
      .filter(applies)
      .slice(0, 1)
      .map((shard) => [label, tone, say(shard)]),
  );
}

export function showState({ status, problem, pause }) {
  const found = problem
    ? [["Offline", "bad", `${problem} What you see may be out of date. Trying again…`]]
    : concerns(status);
  const [label, tone] = source.isLive
    ? (found.find(([each]) => each) ?? usualState(status, pause.paused))
    : ["Report", "info"];
  patch(
    document.getElementById("state"),
    h("span", { class: `pill ${tone}` }, label),
    source.isLive && h("button", { type: "button", onclick: pause.toggle }, pause.paused ? "Resume" : "Pause"),
  );
  patch(
    document.getElementById("notices"),
    found.map(([, kind, sentence]) => h("p", { class: kind }, sentence)),
  );
}

function usualState({ shards }, paused) {
  if (!shards.length) return ["Starting", "info"];
  if (paused) return ["Paused", "warn"];
  return [shards.some((shard) => shard.changed) ? "Live" : "Live, no new events", "good"];
}
