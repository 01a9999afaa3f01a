// What the page shows is all in its address, so a view can be bookmarked and sent.

import { iso } from "./dom.js";

export const PICKS = ["aspect", "emoji", "emotion", "sentiment", "mood", "sarcastic", "from", "to"];
const SPANS = { "1h": 3600, "6h": 21600, "24h": 86400, "7d": 604800, "30d": 2592000 };

export const current = () => Object.fromEntries(new URLSearchParams(location.search));
export const redraw = () => dispatchEvent(new Event("redraw"));
addEventListener("popstate", redraw);

// A change of filter, like a new pick, drops the figure that was picked before.
export function change(changes) {
  const kept = Object.entries(current()).filter(([name]) => !PICKS.includes(name));
  const next = Object.entries({ ...Object.fromEntries(kept), ...changes });
  const address = `?${new URLSearchParams(next.filter(([, value]) => value))}`;
  if (address !== (location.search || "?")) history.pushState(null, "", address);
  redraw();
}

export function pick(figure) {
  change(figure);
  const panel = document.querySelector("#posts-panel");
  panel.scrollTop = 0;
  if (getComputedStyle(panel).position === "static") panel.scrollIntoView({ behavior: "smooth" });
}

export const setRange = (since, until) => change({ range: "custom", since: iso(since), until: iso(until) });

export function filters(state, contents) {
  const { topic, lang, reposts, text } = state;
  const platform = state.platform === "(none)" ? "" : state.platform;
  return { topic, lang, reposts, text, platform, ...range(state, contents) };
}

function range(state, contents) {
  if (state.range === "all") return { since: iso(contents.since), until: iso(contents.until) };
  const span = SPANS[state.range];
  if (!span) return { since: state.since, until: state.until };
  const step = span > 86400 ? 3600 : 60;
  const until = (Math.floor(Date.now() / 1000 / step) + 1) * step;
  return { since: iso(until - span), until: iso(until) };
}

// The posts behind the picked figure.
export function selection(state, view) {
  const { aspect, emoji, emotion, sentiment, mood, sarcastic } = state;
  const edges = { since: state.from ?? view.since, until: state.to ?? view.until };
  return { ...view, ...edges, aspect, emoji, emotion, sentiment, mood, sarcastic };
}
