// Spiking against sustained influence: an account's peak, beside its time near the top.

import { h } from "socinf/lib/dom.js";
import { count, duration, time } from "socinf/lib/format.js";
import { bar, empty, table } from "socinf/parts/layout.js";

const PATTERNS = { sustained: ["Sustained", "good"], spiking: ["Spiking", "warn"], outside: ["Not near", "plain"] };

export const nearTheTop = (status) => `in the top ${status.shards[0].settings.alerts.top}`;

/** `first` is the column that names each series. */
export function careers(series, first) {
  const rows = series.filter((each) => each.career);
  if (!rows.length) return empty("No history yet.");
  const columns = [
    first,
    ["Peak", "number", ({ career }) => h("span", { title: time(career.peak_at) }, `#${count(career.peak_rank)}`)],
    [
      "Near the top",
      "score",
      ({ career }) =>
        bar(
          career.hours_near_top,
          career.hours_observed,
          career.hours_near_top ? duration(career.hours_near_top * 3600) : "–",
        ),
    ],
    [
      "Pattern",
      "number",
      ({ career }) => h("span", { class: `tag ${PATTERNS[career.pattern][1]}` }, PATTERNS[career.pattern][0]),
    ],
  ];
  return table(columns, rows, (each) => `${each.key} ${each.user}`);
}
