// Keeps the page in step with its address and with the store.

import { call } from "./api.js";
import { setExported, showTopics } from "./dialogs.js";
import { $, between, el, fill, iso, local, number, report, whenChanged } from "./dom.js";
import { showAlerts, showAspects, showComparison, showOverview, showRising } from "./panels.js";
import { pageSize, showPosts } from "./posts.js";
import { change, current, filters, redraw, selection, setRange } from "./state.js";

const POLL_MS = 500;
const form = $("#filters");
let shown = null; // the store's revision, the minute and the address that the page stands at
let period = null;
let wake = () => {};

function showFilters(state, contents, topics) {
  const choices = (name, all, values) =>
    fill(`#filters [name=${name}]`, values, () => [new Option(all, ""), ...values.map((each) => new Option(each, each))]);
  const names = [...new Set([...topics.map((topic) => topic.name), state.topic].filter(Boolean))];
  const platforms = [...new Set([...contents.platforms.map((each) => each || "(none)"), state.platform].filter(Boolean))].sort();
  choices("topic", "All posts", names);
  choices("platform", "All", platforms);
  const range = state.range ?? (state.since || state.until ? "custom" : "");
  for (const name of ["topic", "lang", "platform", "reposts"]) form[name].value = state[name] ?? "";
  form.range.value = range;
  $("#by").value = state.by ?? "";
  for (const label of form.querySelectorAll(".custom")) label.hidden = range !== "custom";
  whenChanged(form.text, state.text ?? "", (field) => (field.value = state.text ?? ""));
  for (const name of ["since", "until"]) {
    const seconds = Date.parse(state[name]) / 1000;
    whenChanged(form[name], seconds, (field) => (field.value = seconds ? local(seconds).slice(0, 16) : ""));
  }
}

function showRemark(state, overview, contents, topic) {
  const everything = el("button.bare", { onclick: () => change({ range: "all", since: "", until: "" }) }, el("u", {}, "Show all time"));
  const plain = !["range", "since", "until", "topic", "lang", "platform", "reposts", "text"].some((name) => state[name]);
  const outside = plain && (contents.since < overview.since - 86400 || contents.until > overview.until + 86400);
  const remarks = [
    topic?.unread > 0 && `This topic is still reading the stored posts: about ${number(topic.unread)} to go. `,
    overview.capped && `The time was cut to the newest ${number(overview.totals.posts)} matches. Save the text as a topic to count them all. `,
    !overview.totals.posts && "No posts fit these filters. ",
    outside && "Some posts are dated far outside this time. ",
    (outside || (!overview.totals.posts && state.range && state.range !== "all")) && everything,
  ].filter(Boolean);
  $("#remark").hidden = !remarks.length;
  fill("#remark", remarks, () => remarks);
}

async function refresh() {
  const state = current();
  const [contents, topics] = await Promise.all([call("contents"), call("topics")]);
  showFilters(state, contents, topics);
  showTopics(topics);
  $("#welcome").hidden = contents.posts > 0;
  $("main").hidden = form.hidden = !contents.posts;
  if (!contents.posts) return;

  const offset = -60 * new Date().getTimezoneOffset();
  const asked = filters(state, contents);
  const overview = await call("overview", { ...asked, offset });
  const view = { ...asked, since: iso(overview.since), until: iso(overview.until) };
  period = overview;
  // An export has every text match, also those from before the figures begin.
  setExported(selection(state, overview.capped ? asked : view));
  $("#title").textContent = state.topic ?? "All posts";
  $("#period").textContent = between(overview.since, overview.until);
  showRemark(state, overview, contents, topics.find((topic) => topic.name === state.topic));
  const parts = Promise.all([
    call("posts", { ...selection(state, view), limit: pageSize() }).then((page) => showPosts(page, state)),
    call("aspects", { ...view, by: state.by }).then(showAspects),
    call("rising", view).then(showRising),
    call("comparison", { ...view, offset }).then((each) => showComparison(each, topics.length > 0)),
    call("alerts", view).then(showAlerts),
  ]);
  showOverview(overview, state.topic);
  await parts;
}

async function keepUp() {
  let failure = null;
  try {
    const now = `${await call("revision")} ${Math.floor(Date.now() / 60000)} ${location.search}`;
    if (now === shown) return;
    shown = now;
    await refresh();
  } catch (error) {
    if (error.status === 401) return $("#token-dialog").open || $("#token-dialog").showModal();
    if (!(error.status < 500)) shown = null;
    else $("main").hidden = true; // its figures are not those of the filters that were refused
    failure = error;
  }
  report($("#problem"), failure, current().text);
  Object.assign($("#live"), shown ? { textContent: "Live", className: "positive" } : { textContent: "Reconnecting", className: "negative" });
}

form.onsubmit = (event) => event.preventDefault();
form.text.oninput = () => form.text.value || change({ text: "" });
form.onchange = ({ target: { name, value } }) => {
  if (name === "range" && value === "custom" && period) setRange(period.since, period.until);
  else if (name === "range") change({ range: value, since: "", until: "" });
  else change({ [name]: value && ["since", "until"].includes(name) ? iso(Date.parse(value) / 1000) : value });
};
$("#by").onchange = ({ target }) => change({ by: target.value });

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
root.dataset.theme = localStorage.getItem("theme") ?? "";
prefersDark.onchange = redraw;
$("#theme").onclick = () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : prefersDark.matches;
  localStorage.setItem("theme", (root.dataset.theme = isDark ? "light" : "dark"));
  redraw();
};

let urgent = false;
addEventListener("redraw", () => {
  urgent = true;
  wake();
});
for (;;) {
  if (urgent) [shown, urgent] = [null, false];
  if (!document.hidden) await keepUp();
  if (!urgent) await new Promise((resolve) => setTimeout((wake = resolve), POLL_MS));
}
