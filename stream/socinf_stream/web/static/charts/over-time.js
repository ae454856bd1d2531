// Rank or score over time, a line for each series.

import { asLabel, chart, colour } from "socinf/charts/chart.js";
import { h } from "socinf/lib/dom.js";
import { empty } from "socinf/parts/layout.js";

export const MOST_LINES = 6;
const RANKS = [1, 2, 3, 5, 10, 20, 50, 100, 200, 500, 1000];
const colours = new Map(); // label -> the colour that it last had

const rankAxis = (worst) => ({
  type: "log",
  range: [Math.log10(Math.max(worst, 5) * 1.15), -0.06],
  tickvals: RANKS,
  title: "Rank",
});

/** A line keeps its colour when it changes places with another. */
function assignColours(labels) {
  for (const label of colours.keys()) if (!labels.includes(label)) colours.delete(label);
  for (const label of labels) {
    const taken = [...colours.values()];
    if (!colours.has(label))
      colours.set(
        label,
        labels.findIndex((_, number) => !taken.includes(number)),
      );
  }
}

/** `lines` have a `label`, a `legend` to show for it, an `address` and `points`. `at` is a time to mark. */
export function overTime(lines, { field = "rank", at } = {}) {
  if (!lines.some((line) => line.points.length > 1 && line.points.some((point) => point.rank))) {
    return empty("Nothing to draw yet. A line needs two ticks, and a place in a top list.");
  }
  assignColours(lines.map((line) => line.label));
  const utc = (iso) => iso.replace("Z", "");
  // The history may begin long before these accounts do, or go on long after.
  const isListed = lines[0].points.map((_, n) => lines.some((line) => line.points[n]?.rank));
  const span = [Math.max(0, Math.min(isListed.indexOf(true), isListed.length - 2)), isListed.lastIndexOf(true) + 2];
  const traces = lines
    .map((line) => ({ ...line, points: line.points.slice(...span) }))
    .map(({ label, address, points }) => ({
      mode: "lines+markers",
      x: points.map((point) => utc(point.as_of)),
      y: points.map((point) => point[field]),
      customdata: points.map(() => address),
      line: { width: 2.2, color: colour(`series-${colours.get(label)}`) },
      // A point between two gaps has no line to show it.
      marker: {
        size: points.map((_, n) => (n === points.length - 1 || !(points[n - 1]?.rank || points[n + 1].rank) ? 7 : 0)),
        opacity: 1,
        line: { width: 0 },
      },
      hovertemplate: `${asLabel(label)}<br>${field} %{y:.3~g} · %{x|%-d %b %Y, %H:%M} UTC<extra></extra>`,
    }));
  const mark = at && {
    type: "line",
    yref: "paper",
    y0: 0,
    y1: 1,
    x0: utc(at),
    x1: utc(at),
    line: { color: colour("muted"), width: 1, dash: "dot" },
  };
  const layout = {
    xaxis: { type: "date", showgrid: false },
    yaxis:
      field === "rank"
        ? rankAxis(Math.max(...traces.flatMap((trace) => trace.y)))
        : { title: "Score", rangemode: "tozero" },
    shapes: mark ? [mark] : [],
  };
  const key = ({ label, legend }) =>
    h("li", { "data-key": label, style: `--mark: var(--series-${colours.get(label)})` }, legend ?? label);
  return [
    chart(field, `Line chart of ${field} over time for ${lines.map((line) => line.label).join(", ")}`, traces, layout),
    h("ul.legend", lines.map(key)),
  ];
}
