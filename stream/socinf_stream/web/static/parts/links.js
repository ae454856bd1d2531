// Accounts and topics, as links where there is a page to go to. `bdi` keeps a right-to-left name in its place.

import { source } from "socinf/data/source.js";
import { h } from "socinf/lib/dom.js";
import { handle } from "socinf/lib/format.js";
import { link } from "socinf/lib/route.js";
import { joinKey } from "socinf/lib/scores.js";

export function userAddress(id, topic) {
  if (source.holds("user", id, topic)) return link("user", { id, topic });
  return source.holds("user", id) ? link("user", { id }) : null;
}

export const userLink = (person, topic) =>
  h("a", { href: userAddress(person.user, topic), title: handle(person) }, h("bdi", handle(person)));

export const topicAddress = (name, at) =>
  source.holds("ranking", joinKey("casino.influence", name), at) ? link("topic", { name, at }) : null;

export const topicLink = (name, at) => h("a", { href: topicAddress(name, at) }, h("bdi", `#${name}`));
