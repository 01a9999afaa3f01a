// The list of posts, and the correcting of their labels.

import { call } from "./api.js";
import { $, POLARITIES, between, capital, el, fill, percent, report, when, whenChanged } from "./dom.js";
import { PICKS, change, redraw } from "./state.js";

const PAGE = 20, MOST = 500;
const nodes = new Map();
let asked = "", limit = PAGE;

$("#more").onclick = () => {
  limit = Math.min(limit + 2 * PAGE, MOST);
  redraw();
};

export function pageSize() {
  if (asked !== location.search) [asked, limit] = [location.search, PAGE];
  return limit;
}

export function showPosts(page, state) {
  const words = ["sentiment", "mood", "aspect", "emoji", "emotion"].map((name) => state[name]);
  const [from, to] = [state.from, state.to].map((time) => Date.parse(time) / 1000);
  words.push(state.sarcastic && "sarcastic", from && (to ? between(from, to) : `since ${when(from)}`));
  const clear = el("button", { title: "Show all posts", onclick: () => change({}) }, words.filter(Boolean).join(" · "), " ✕");
  fill("#chosen", words, () => (PICKS.some((name) => state[name]) ? [clear] : []));

  const list = $("#posts");
  const open = [...nodes].filter(([, node]) => $("details[open]", node) && node.dataset.view === asked);
  for (const entry of page.posts) {
    const node = nodes.get(entry.key) ?? el("article.post");
    node.dataset.view = asked;
    whenChanged(node, [entry, state.topic], () => {
      const wasOpen = Boolean($("details[open]", node));
      node.replaceChildren(...describe(entry), ...(entry.analysis.sentiment ? [fixes(entry, state.topic, wasOpen)] : []));
    });
    nodes.set(entry.key, node);
  }
  // New posts wait while one is being corrected, so that it does not move under the pointer.
  if (open.some(([key]) => page.posts.some((entry) => entry.key === key))) return;
  const wanted = page.posts.map((entry) => nodes.get(entry.key));
  for (const [key, node] of nodes) if (!wanted.includes(node)) nodes.delete(key);
  if (!wanted.length) wanted.push(el("p.empty", {}, "No stored post fits. Try a wider time, or fewer filters."));
  if (wanted.some((node, at) => node !== list.children[at]) || wanted.length !== list.children.length) {
    list.replaceChildren(...wanted);
  }
  $("#more").hidden = !page.next || limit === MOST;
}

function highlighted(text, aspects) {
  const letters = [...text]; // offsets count code points
  const parts = [];
  let done = 0;
  for (const { start, end, label, kind } of aspects.toSorted((one, other) => one.start - other.start || other.end - one.end)) {
    if (start < done) continue;
    const term = letters.slice(start, end).join("");
    parts.push(letters.slice(done, start).join(""), el(`mark.${label}`, { title: `${capital(kind)}: ${label}` }, term));
    done = end;
  }
  return el("p.text", {}, parts, letters.slice(done).join(""));
}

function link(href, words) {
  return /^https?:\/\//i.test(href) && el("a", { href, target: "_blank", rel: "noopener noreferrer" }, words);
}

export function describe({ post, analysis, time, toward }) {
  const { sentiment, sarcasm } = analysis;
  const chip = (label, words) => el(`span.chip.${label}`, {}, words);
  const links = [link(post.url, "original"), ...post.images.map((image, at) => link(image, `image ${at + 1}`))];
  const about = [post.author && el("bdi", {}, post.author), post.platform, post.repost && "repost", time && when(time), ...links];
  const parts = [
    el("p.note", {}, about.filter(Boolean).flatMap((part, at) => (at ? [" · ", part] : [part]))),
    highlighted(post.text, analysis.aspects),
  ];
  if (sentiment) {
    const sure = sentiment.corrected ? "(corrected)" : percent(sentiment.scores[sentiment.label]);
    const felt = Object.entries(analysis.emotions).filter(([, chance]) => chance >= 0.5);
    const each = Object.entries(sentiment.by).toSorted(([one]) => (one === "text" ? -1 : 0))
      .map(([part, { label, scores }]) => `${capital(part)} says ${label} ${percent(scores[label])}`);
    parts.push(
      el("div.chips", {},
        chip(sentiment.label, `${capital(sentiment.label)} ${sure}`),
        toward && chip(toward.label, `Toward the topic: ${toward.label}`),
        sarcasm.label && chip("", "Sarcastic"),
        felt.map(([name]) => chip("", name)),
        el("span", { title: "Predicted emoji" }, analysis.emoji.slice(0, 3).map(({ emoji }) => emoji).join(""))),
      el("p.note", {}, each.join(" · ")),
    );
  }
  return [...parts, ...analysis.notes.map((note) => el("p.note", {}, capital(note)))];
}

function fixes({ key, analysis, toward, corrected }, topic, open) {
  const send = (method, changes) =>
    call(`posts/${key}/corrections`, {}, method, changes).then(redraw, (error) => report($("#problem"), error));
  const field = (name, value, choices, changesFor) => {
    const options = Object.entries(choices).map(([each, words]) => new Option(words, each, false, each === String(value)));
    const select = el("select", { ariaLabel: name, onchange: () => send("PATCH", changesFor(select.value)) }, options);
    return el("label", {}, name, select);
  };
  const sides = Object.fromEntries(POLARITIES.map((label) => [label, capital(label)]));
  const onSpans = (spans) => (label) => spans.map(([start, end]) => ({ field: "aspect", start, end, label }));
  const touching = toward?.spans.flatMap(([start, end]) =>
    analysis.aspects.filter((each) => each.start < end && start < each.end).map((each) => [each.start, each.end]));
  return el("details", { open, ontoggle: (event) => event.target.open || redraw() },
    el("summary", {}, corrected ? "Corrected" : "Correct a label"),
    el("div.fixes", {},
      toward && field(`Toward ${topic}`, toward.label, sides, onSpans(touching.length ? touching : toward.spans)),
      field("Whole post", analysis.sentiment.label, sides, (label) => [{ field: "sentiment", label }]),
      field("Sarcastic", analysis.sarcasm.label, { false: "No", true: "Yes" }, (label) => [{ field: "sarcasm", label: label === "true" }]),
      analysis.aspects.slice(0, 50).map(({ term, label, start, end }) =>
        field(`“${term}”`, label, { ...sides, none: "Not an aspect" }, onSpans([[start, end]]))),
      corrected && el("button", { onclick: () => send("DELETE") }, "Undo corrections")));
}
