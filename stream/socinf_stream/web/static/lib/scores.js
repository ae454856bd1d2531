// What each score is called, and what it means in plain words.

export const SCORES = {
  "ip.influence": {
    title: "IP influence",
    meaning: "High when an account’s posts are shared by people who rarely share anything.",
    audience: "People who retweeted them",
  },
  "ur.influence": {
    title: "U-R influence",
    meaning: "High when an account is active, and is followed or answered by accounts that matter.",
    audience: "People who follow or answer them",
  },
  "casino.influence": {
    title: "CASINO influence",
    meaning: "High when people agree with an account, and below zero when they mostly oppose it.",
    audience: "People who agreed or disagreed",
  },
  "ip.passivity": {
    title: "IP passivity",
    meaning: "High when an account sees a lot from influential people and shares little of it.",
  },
  "casino.conformity": {
    title: "CASINO conformity",
    meaning: "High when an account sides with the influential, and below zero when it goes against them.",
  },
};

export const INFLUENCES = Object.keys(SCORES).filter((ranking) => ranking.endsWith(".influence"));

export const joinKey = (ranking, topic) => (topic == null ? ranking : `${ranking}/${topic}`);

export function splitKey(key) {
  const [ranking, ...topic] = key.split("/");
  return [ranking, topic.length ? topic.join("/") : null];
}

export function describe(key) {
  const [ranking, topic] = splitKey(key);
  const known = SCORES[ranking] ?? {
    title: ranking,
    meaning: "A plain measure of popularity, to set beside the influence scores.",
  };
  return topic == null ? known : { ...known, title: `${known.title} in #${topic}` };
}
