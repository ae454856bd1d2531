// Topics, by how many pairs of people have answered each other on them.

import { h } from "socinf/lib/dom.js";
import { count, time } from "socinf/lib/format.js";
import { bar, empty, table } from "socinf/parts/layout.js";
import { topicLink } from "socinf/parts/links.js";

export function topicTable(topics, { dated = true } = {}) {
  if (!topics.length)
    return empty(
      "No retweet or comment in the window has a topic. Topics come from hashtags, the topics field and the keywords setting.",
    );
  const most = Math.max(...topics.map((each) => each.edges));
  const columns = [
    [
      "Topic",
      "name",
      (each) => [topicLink(each.topic, each.at), dated && each.at && h("small", `at its busiest, ${time(each.at)}`)],
    ],
    ["Links", "score long", (each) => bar(each.edges, most, count(each.edges))],
  ];
  return table(columns, topics, (each) => each.topic);
}
