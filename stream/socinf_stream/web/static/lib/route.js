// Where the reader is. It lives in the address's fragment, so every view can be bookmarked, in a report too.

export function here() {
  const [, view, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  return { ...Object.fromEntries(new URLSearchParams(query)), view: view || "overview" };
}

/** An array repeats its name; null is left out. */
export function query(values) {
  const pairs = Object.entries(values).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]));
  const text = new URLSearchParams(pairs).toString();
  return text && `?${text}`;
}

export const link = (view, values = {}) => `#/${view}${query(values)}`;

/** This view, with some values changed. */
export function changed(values) {
  const { view, ...kept } = here();
  return link(view, { ...kept, ...values });
}
