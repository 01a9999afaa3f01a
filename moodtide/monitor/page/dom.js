// Building elements and wording numbers. A string given as a child is always text, never markup.

export const POLARITIES = ["negative", "neutral", "positive"];
export const $ = (selector, within = document) => within.querySelector(selector);

export function el(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = Object.assign(document.createElement(name), properties);
  node.classList.add(...classes.filter(Boolean));
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

const drawn = new WeakMap();

// A live update leaves alone what has not changed, so focus and open details stay.
export function whenChanged(node, data, draw) {
  const content = JSON.stringify(data);
  if (drawn.get(node) !== content) draw(node);
  drawn.set(node, content);
}

export function fill(selector, data, build, ifNone) {
  whenChanged($(selector), data, (node) => {
    const children = build();
    node.replaceChildren(...(children.length || !ifNone ? children : [el("p.empty", {}, ifNone)]));
  });
}

// Shows a failure in a notice, or with none hides it. A query's mistake is marked in the query.
export function report(notice, error, query) {
  notice.hidden = !error;
  if (error?.at === undefined || !query) return notice.replaceChildren(error?.message ?? "");
  const letters = [...query, " "];
  const part = (start, end) => letters.slice(start, end).join("");
  const marked = el("mark", {}, part(error.at, error.at + 1));
  notice.replaceChildren(
    `At character ${error.at + 1}: ${error.why}.`,
    el("code", {}, part(0, error.at), marked, part(error.at + 1)),
  );
}

export const number = (value) => value.toLocaleString();
export const percent = (share) => `${Math.round(100 * share)}%`;
export const capital = (word) => word[0].toUpperCase() + word.slice(1);
export const scored = (split) => split.negative + split.neutral + split.positive;
export const iso = (seconds) => new Date(seconds * 1000).toISOString().replace(".000", "");

const CLOCK = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const when = (seconds) => CLOCK.format(seconds * 1000);
export const between = (since, until) => CLOCK.formatRange(since * 1000, until * 1000);

// The reader's own time, without a zone, as Plotly and date fields take it.
export function local(seconds) {
  return iso(seconds - 60 * new Date(seconds * 1000).getTimezoneOffset()).slice(0, -1);
}

export function duration(seconds) {
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const [name, length] = units.find(([, each]) => seconds % each === 0);
  return seconds === length ? name : `${seconds / length} ${name}s`;
}
