// The terms that a score is the sum of.

import { h } from "socinf/lib/dom.js";
import { count, counted, score } from "socinf/lib/format.js";
import { splitKey } from "socinf/lib/scores.js";
import { bar, table } from "socinf/parts/layout.js";
import { userLink } from "socinf/parts/links.js";

// What the listed people are called, and what their `links` count.
const WORDS = {
  "ip.influence": ["Shared by", "Posts"],
  "ip.passivity": ["Shares little from", "Shared"],
  "ur.influence": ["Followed or answered by", "Links"],
  "casino.influence": ["Supporters", "Answers", "Critics"],
  "casino.conformity": ["Agrees with", "Answers", "Disagrees with"],
};

const TWO_NEGATIVES = "A disagreement adds to the score when the other side’s own score is below zero.";

function terms(label, unit, people, standing) {
  const largest = Math.max(...[...standing.contributors, ...standing.critics].map((each) => Math.abs(each.amount)));
  const columns = [
    [label, "name", (each) => userLink(each, splitKey(standing.key)[1])],
    [unit, "number", (each) => count(Math.abs(each.links))],
    ["Adds", "score", (each) => bar(each.amount, largest, score(each.amount))],
  ];
  return people.length ? table(columns, people, (each) => each.user) : h("p.none", `${label}: nobody.`);
}

export function contributors(standing, limit) {
  const [label, unit, against] = WORDS[splitKey(standing.key)[0]] ?? ["From", "Links"];
  return [
    terms(label, unit, standing.contributors.slice(0, limit), standing),
    against && terms(against, unit, standing.critics.slice(0, limit), standing),
    standing.critics.slice(0, limit).some((each) => each.amount > 0) && h("p.none", TWO_NEGATIVES),
  ];
}

export function sum({ contributors: adding, critics, others, remainder, base, score: total }) {
  const listed = [...adding, ...critics];
  const parts = [
    listed.length && `${score(listed.reduce((all, each) => all + each.amount, 0))} from those listed`,
    others && `${score(remainder)} from ${counted(others, "other")}`,
    base && `${score(base)} that everyone gets`,
  ].filter(Boolean);
  return (
    (parts.length > 1 || listed.length > 1) &&
    h("p.sum", `${score(total)} = ${parts.join(" + ").replaceAll("+ −", "− ")}`)
  );
}
