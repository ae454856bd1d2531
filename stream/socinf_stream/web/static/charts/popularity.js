// Influence against popularity, a dot for each account.

import { asLabel, chart, colour } from "socinf/charts/chart.js";
import { h } from "socinf/lib/dom.js";
import { count, handle, score } from "socinf/lib/format.js";
import { describe } from "socinf/lib/scores.js";
import { empty } from "socinf/parts/layout.js";
import { userAddress } from "socinf/parts/links.js";

const LEADERS = 10;
const LONGEST_LABEL = 24;

export function popularityChart({ key, dots }) {
  const isSigned = key.startsWith("casino.");
  const shown = dots.filter((dot) => dot.popularity > 0 && (isSigned || dot.score > 0));
  if (!shown.length) return empty("Nobody has an audience yet.");
  const { title, audience } = describe(key);
  const groupOf = ({ rank }) => (rank == null ? 0 : rank > LEADERS ? 1 : 2);
  const groups = [["Others", "faint", 6], ["Rest of the top 100", "series-0", 7], [`Top ${LEADERS}`, "series-1", 10]];
  const traces = groups.map(([, tone, size], group) => {
    const own = shown.filter((dot) => groupOf(dot) === group);
    return {
      mode: "markers",
      x: own.map((dot) => dot.popularity),
      y: own.map((dot) => dot.score),
      text: own.map((dot) => `${asLabel(handle(dot))}<br>score ${score(dot.score)} · audience ${count(dot.popularity)}`),
      customdata: own.map((dot) => userAddress(dot.user)),
      hoverinfo: "text",
      marker: { color: colour(tone), size, opacity: 0.8 },
    };
  });
  // Scores far below the solver's error are noise, and would squash the rest.
  const best = Math.log10(Math.max(...shown.map((dot) => dot.score)));
  const least = Math.max(Math.log10(Math.min(...shown.map((dot) => dot.score))), best - 6);
  const logarithmic = { type: "log", minorloglabels: "complete", exponentformat: "power" };
  const named = new Set([shown.find((dot) => dot.rank === 1), shown.reduce((a, b) => (b.popularity > a.popularity ? b : a))]);
  const layout = {
    annotations: [...named].filter(Boolean).map((dot) => ({
      x: Math.log10(dot.popularity),
      y: isSigned ? dot.score : Math.log10(dot.score),
      text: asLabel(handle(dot).slice(0, LONGEST_LABEL)),
      showarrow: false,
      xanchor: dot.popularity > 3 ? "right" : "left",
      xshift: dot.popularity > 3 ? -6 : 6,
    })),
    xaxis: { ...logarithmic, exponentformat: "SI", title: audience },
    yaxis: { ...(isSigned ? {} : { ...logarithmic, range: [least - 0.15, best + 0.15] }), title: asLabel(title) },
  };
  return [
    chart("popularity", "Scatter plot of influence against audience", traces, layout),
    h("ul.legend", groups.toReversed().map(([label, tone]) => h("li", { style: `--mark: var(--${tone})` }, label))),
  ];
}
