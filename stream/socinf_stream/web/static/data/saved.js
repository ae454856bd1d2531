// Answers that a report carries, as gzipped JSON in base64: no name in them can end the element that holds them.

import { Problem } from "socinf/data/problem.js";
import { firstOfEach } from "socinf/lib/lists.js";
import { joinKey } from "socinf/lib/scores.js";

const folded = (text) => text.normalize("NFKC").toLowerCase().replace(/^[@#]/, "");

/** The last tick's topics, and then the earlier ones, each at its busiest time. */
function allTopics(current, answers) {
  const past = answers.flatMap(([[name, , at], { topic, edges }]) =>
    name === "ranking" && at ? [{ topic, edges, at }] : [],
  );
  past.sort((a, b) => b.edges - a.edges);
  return firstOfEach([...current, ...past], (each) => each.topic);
}

export async function openSaved(base64) {
  const { body } = await fetch(`data:;base64,${base64}`);
  const saved = await new Response(body.pipeThrough(new DecompressionStream("gzip"))).json();
  const answers = new Map(saved.answers.map(([question, answer]) => [JSON.stringify(question), answer]));
  const find = (name, subject = null, detail = null) => answers.get(JSON.stringify([name, subject, detail]));
  const people = saved.answers.flatMap(([[name, , topic], answer]) =>
    name === "user" && topic == null ? [answer.explanation] : [],
  );
  const topics = allTopics(find("topics")?.topics ?? [], saved.answers);

  async function get(...question) {
    const answer = find(...question);
    if (!answer)
      throw new Problem(
        "To stay small, a report holds only the leading accounts and topics. For any other, use socinf explain or socinf rank on the same files.",
      );
    return answer;
  }

  return {
    isLive: false,
    plotly: URL.createObjectURL(new Blob([saved.plotly], { type: "text/javascript" })),
    subscribe() {},
    holds: (...question) => Boolean(find(...question)),
    overview: (at) => get("overview", at),
    async ranking(key, at) {
      const { rankings } = await get("overview", at);
      return rankings.find((each) => joinKey(each.ranking, each.topic) === key) ?? get("ranking", key, at);
    },
    timeline: (key) => get("timeline", key),
    user: (id, topic) => get("user", id, topic),
    async users(q, limit) {
      const found = people.filter(({ user, name }) =>
        [user, name ?? ""].some((text) => folded(text).includes(folded(q))),
      );
      return { users: found.slice(0, limit) };
    },
    topics: async (q, limit) => ({ topics: topics.filter(({ topic }) => topic.includes(folded(q))).slice(0, limit) }),
    alerts: async (limit) => ({ ...find("alerts"), alerts: find("alerts").alerts.slice(0, limit) }),
    heatMap: (topic) => get("heat_map", topic),
    popularity: (key) => get("popularity", key),
    status: () => get("status"),
  };
}
