// How many accounts have each mix of CASINO influence and conformity.

import { chart, colour } from "socinf/charts/chart.js";
import { count, counted, roundNumber } from "socinf/lib/format.js";

const isPowerOfTen = (bound) => String(bound).endsWith("1");

export function heatMap({ bounds, counts }) {
  const middle = bounds.length / 2 - 1;
  const band = (cell) =>
    cell === middle ? "about 0" : `${roundNumber(bounds[cell])} to ${roundNumber(bounds[cell + 1])}`;
  const most = Math.max(10, ...counts.flat());
  const steps = Array.from({ length: Math.floor(Math.log10(most)) + 1 }, (_, power) => power);
  const cells = {
    type: "heatmap",
    z: counts.map((row) => row.map((accounts) => (accounts ? Math.log10(accounts) : null))),
    text: counts.map((row, y) =>
      row.map((n, x) => `${counted(n, "account")}<br>influence ${band(y)}<br>conformity ${band(x)}`),
    ),
    hoverinfo: "text",
    hoverongaps: false,
    xgap: 2,
    ygap: 2,
    zmin: 0,
    zmax: Math.log10(most),
    colorscale: [
      [0, colour("heat-low")],
      [1, colour("heat-high")],
    ],
    colorbar: {
      title: { text: "Accounts", font: { size: 12 } },
      thickness: 8,
      outlinewidth: 0,
      tickvals: steps,
      ticktext: steps.map((power) => count(10 ** power)),
    },
  };
  const marks = bounds.flatMap((bound, at) =>
    isPowerOfTen(bound) && Math.abs(at - 0.5 - middle) > 1 ? [[at - 0.5, roundNumber(bound)]] : [],
  );
  const axis = (title, totals) => ({
    title,
    showgrid: false,
    range: [
      Math.min(totals.findIndex(Boolean), middle) - 0.6,
      Math.max(totals.findLastIndex(Boolean), middle + 1) + 0.6,
    ],
    tickvals: [middle, ...marks.map(([at]) => at)],
    ticktext: ["0", ...marks.map(([, label]) => label)],
  });
  return chart("heat-map", "Heat map of accounts by influence and conformity", [cells], {
    xaxis: axis(
      "Conformity",
      counts.map((_, x) => counts.some((row) => row[x])),
    ),
    yaxis: axis(
      "Influence",
      counts.map((row) => row.some(Boolean)),
    ),
    plot_bgcolor: colour("page"),
    shapes: [
      {
        type: "line",
        x0: middle,
        y0: middle,
        x1: counts.length,
        y1: counts.length,
        line: { color: colour("muted"), width: 1, dash: "dot" },
      },
    ],
  });
}
