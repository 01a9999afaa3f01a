// The totals, the alerts and the ranked lists.

import { FEW, TOPIC_COLOURS, drawTimeline, drawVoices } from "./charts.js";
import { $, POLARITIES, capital, duration, el, fill, iso, number, percent, scored, when } from "./dom.js";
import { pick } from "./state.js";

function row(name, split, longest, figure, note, parts = POLARITIES) {
  const segments = parts.filter((part) => split[part]).map((part) => {
    const title = `${name}: ${number(split[part])} ${part}`;
    const picked = part === "posts" ? figure : { ...figure, sentiment: part };
    const segment = el(`button.${part}`, { title, ariaLabel: title, onclick: () => pick(picked) });
    segment.style.width = `${(100 * split[part]) / longest}%`;
    return segment;
  });
  const label = el("button.bare", { title: name, onclick: () => pick(figure) }, name);
  return el("div.row", {}, label, el("div.bar", {}, segments), el("span", {}, note));
}

const count = (each) => number(each.posts);
const most = (rows) => Math.max(...rows.map((each) => each.posts));

function ranking(selector, rows, field, note, ifNone) {
  const build = (each) => row(each.name, each, most(rows), { [field]: each.name }, note(each));
  fill(selector, rows, () => rows.map(build), ifNone);
}

function tile(name, value, figure, ...notes) {
  const lines = notes.filter(Boolean).map((note) => el("span.note", {}, note));
  return el("button.tile", { onclick: () => pick(figure) }, name, el("b", {}, value), lines);
}

export function showOverview(view, topic) {
  const { totals, before } = view;
  const share = (count, of = totals) => (scored(of) ? percent(count / scored(of)) : "–");
  const side = (label) =>
    tile(
      el(`span.key.${label}`, {}, capital(label), topic && ` toward ${topic}`),
      share(totals[label]),
      { sentiment: label },
      totals.intervals[label] && `Likely ${totals.intervals[label].map(percent).join(" to ")}`,
      topic && `${share(totals.mood[label])} as whole posts`,
      before && `${share(before[label], before)} the period before`,
    );
  const unscored = totals.posts - scored(totals);
  fill("#tiles", [totals, before, topic], () => [
    tile(el("span", {}, "Posts"), number(totals.posts), {},
      unscored && `${number(unscored)} not scored`, before && `${number(before.posts)} the period before`),
    side("negative"),
    side("positive"),
    tile(el("span", {}, "Sarcastic"), share(totals.sarcastic), { sarcastic: "true" },
      `${number(totals.sarcastic)} posts`, before && `${share(before.sarcastic, before)} the period before`),
  ]);
  fill("#legend", 0, () => POLARITIES.map((label) => el(`span.key.${label}`, {}, capital(label))));
  $("#timeline-note").textContent =
    `One bar every ${duration(view.step)}. Whiskers are 95% intervals, and hollow points have under ` +
    `${FEW} posts. Click for the posts, or drag to zoom.`;
  drawTimeline(view);

  const felt = Object.entries(totals.emotions).map(([name, posts]) => ({ name, posts }));
  const emotions = felt.filter((each) => each.posts).sort((one, other) => other.posts - one.posts);
  const build = (each) => row(capital(each.name), each, most(emotions), { emotion: each.name }, share(each.posts), ["posts"]);
  fill("#emotions", totals, () => emotions.map(build), "No post in this view shows a clear emotion.");
}

export function showAspects(view) {
  ranking("#top", view.top, "aspect", count, "No aspects were found in this view.");
  ranking("#emoji", view.emoji, "emoji", count, "No post in this view has words to go by.");
}

export function showRising(view) {
  $("#rising-note").textContent = `Since ${when(view.since)}`;
  const build = (each) =>
    row(each.name, each, most(view.rising), { aspect: each.name, from: iso(view.since) },
      `${number(each.before)} → ${count(each)}`);
  fill("#rising", [view.rising, view.since], () => view.rising.map(build), "Nothing is clearly up on the period before.");
}

export function showComparison(view, anySaved) {
  const build = (topic, order) => {
    const line = row(topic.name, topic, most(view.topics), { topic: topic.name }, `${percent(topic.share)} · ${number(topic.posts)}`);
    line.firstChild.classList.add("key");
    line.firstChild.style.setProperty("--tone", TOPIC_COLOURS[order] ?? "transparent");
    return line;
  };
  const ifNone = anySaved
    ? "No topic has posts in this view."
    : "Add your brand and its rivals under Topics, to compare how people feel toward each.";
  fill("#voices", [view.topics, anySaved], () => view.topics.map(build), ifNone);
  drawVoices(view);
}

export function showAlerts(alerts) {
  const build = (alert) => {
    const figure = {
      topic: alert.topic, aspect: alert.aspect, from: iso(alert.since), to: iso(alert.time + 1),
      sentiment: alert.measure === "negative" && "negative",
    };
    const about = alert.aspects.length ? ` · about ${alert.aspects.join(", ")}` : "";
    return el("details.alert", {},
      el("summary", {}, alert.summary, el("span.note", {}, ` · ${when(alert.time)}${about}`)),
      alert.samples.map((sample) => el("blockquote", {}, sample.text)),
      el("button", { onclick: () => pick(figure) }, "List its posts"));
  };
  fill("#alerts", alerts, () => alerts.map(build));
}
