// Topics, by how many pairs of people have answered each other on them.

import { count } from "socinf/lib/format.js";
import { bar, empty, table } from "socinf/parts/layout.js";
import { topicLink } from "socinf/parts/links.js";

export function topicTable(topics) {
  if (!topics.length) return empty("No retweet or comment in the window has a topic. Topics come from hashtags, the topics field and the keywords setting.");
  const columns = [
    ["Topic", "name", (each) => topicLink(each.topic)],
    ["Links", "score long", (each) => bar(each.edges, topics[0].edges, count(each.edges))],
  ];
  return table(columns, topics, (each) => each.topic);
}
