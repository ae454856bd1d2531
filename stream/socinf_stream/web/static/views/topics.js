import { source } from "socinf/data/source.js";
import { csvButton } from "socinf/lib/csv.js";
import { card, heading } from "socinf/parts/layout.js";
import { topicTable } from "socinf/parts/topic-table.js";

const LIMIT = 200;

export async function topics() {
  const answer = await source.topics("", LIMIT);
  const about = "A link is one person agreeing or disagreeing with another. Search for a topic that is not listed.";
  return [
    heading("Topics", "Choose one to see who drives it, and who opposes them"),
    card(
      { title: "Busiest topics", about, action: csvButton("topics", ["topic", "edges", "at"], answer.topics) },
      topicTable(answer.topics),
    ),
  ];
}
