// The search box. `/` reaches it, arrows walk its results, Enter takes the first and Escape closes them.

import { source } from "socinf/data/source.js";
import { h, patch } from "socinf/lib/dom.js";
import { counted, handle } from "socinf/lib/format.js";
import { link } from "socinf/lib/route.js";

const LIMIT = 6;
const TYPING_MS = 150;

async function results(text) {
  const settled = await Promise.allSettled([
    text.startsWith("#") ? {} : source.users(text, LIMIT),
    text.startsWith("@") ? {} : source.topics(text, LIMIT),
  ]);
  const { users = [], topics = [] } = Object.assign({}, ...settled.map((each) => each.value));
  const row = (href, label, detail) => h("a", { href, "data-key": href }, h("bdi", label), h("small", detail));
  const people = users.map((each) => row(link("user", { id: each.user }), handle(each), "account"));
  const tags = topics.map((each) =>
    row(link("topic", { name: each.topic, at: each.at }), `#${each.topic}`, counted(each.edges, "link")),
  );
  const rows = topics[0]?.topic === text.toLowerCase() ? [...tags, ...people] : [...people, ...tags];
  const failure = settled.find((each) => each.reason)?.reason.message;
  return rows.length
    ? rows
    : h("p.empty", failure ?? `No account or topic ${source.isLive ? "" : "in this report "}matches.`);
}

export function startSearch(box) {
  const input = box.querySelector("input");
  const found = box.querySelector("#found");
  let typing;

  async function search() {
    clearTimeout(typing);
    const text = input.value.trim();
    const rows = text ? await results(text) : null;
    if (text === input.value.trim()) patch(found, rows);
  }

  function close() {
    input.value = "";
    patch(found);
  }

  input.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(search, TYPING_MS);
  };
  found.onclick = close;
  found.onmousedown = (event) => event.preventDefault(); // Safari would blur the box, hiding the link before its click
  box.onkeydown = async (event) => {
    const stops = [input, ...found.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
    } else if (event.key === "Escape") {
      input.focus();
      close();
    } else if (event.key === "Enter" && event.target === input && !event.isComposing) {
      await search();
      found.querySelector("a")?.click();
    }
  };
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    input.focus();
  });
}
