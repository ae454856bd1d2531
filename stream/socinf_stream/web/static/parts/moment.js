// Says which moment a view shows, and lets the reader go back to an earlier one or play them in turn.

import { source } from "socinf/data/source.js";
import { h } from "socinf/lib/dom.js";
import { count, time } from "socinf/lib/format.js";
import { changed, here } from "socinf/lib/route.js";

const STEP_MS = 700;
let playing = null;

export function asOf({ as_of, window_hours }) {
  const span = window_hours == null ? "all time" : `the last ${count(window_hours)} hours`;
  return as_of ? `As of ${time(as_of)}, over ${span}` : "No event has a time yet";
}

export function timeSlider(kept, at) {
  const times = kept.filter((each, place) => place === kept.length - 1 || source.holds("overview", each));
  if (times.length < 2) return null;
  const last = times.length - 1;
  const placeOf = (moment) =>
    moment
      ? Math.max(
          0,
          times.findLastIndex((each) => new Date(each) <= new Date(moment)),
        )
      : last;
  const go = (place) => location.replace(changed({ at: place < last ? times[place] : null }));

  function stop() {
    clearInterval(playing);
    playing = null;
    document.querySelector(".moment .play")?.replaceChildren("Play");
  }

  function play() {
    const { view } = here();
    let place = at ? placeOf(at) : -1;
    const step = () => {
      if (here().view !== view) return stop();
      go(++place);
      if (place >= last) stop();
    };
    playing = setInterval(step, STEP_MS);
    step();
  }

  const choose = (place) => (stop(), go(place));
  return h(
    "div.moment",
    h("button.play", { type: "button", onclick: () => (playing ? stop() : play()) }, playing ? "Stop" : "Play"),
    h("input", {
      type: "range",
      max: last,
      value: placeOf(at),
      "aria-label": "Time shown",
      "aria-valuetext": time(times[placeOf(at)]),
      oninput: (event) => choose(event.target.valueAsNumber),
    }),
    h("button", { type: "button", class: at && "primary", onclick: () => choose(last) }, "Latest"),
  );
}
