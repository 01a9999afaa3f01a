// Topics, trying a post, exporting and signing in.

import { call, download } from "./api.js";
import { $, el, fill, number, report } from "./dom.js";
import { describe } from "./posts.js";
import { change, current, redraw } from "./state.js";

let listed = {};
export const setExported = (selection) => (listed = selection);

for (const button of document.querySelectorAll("[data-opens]")) {
  button.onclick = () => $(`#${button.dataset.opens}`).showModal();
}

function onSubmit(selector, work) {
  const form = $(selector);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const fields = form.elements;
    event.submitter.disabled = true;
    const failure = await work(fields, event.submitter.value).then(() => null, (error) => error);
    event.submitter.disabled = false;
    report($(".notice", form), failure, fields.query?.value.trim());
  };
}

export function showTopics(topics) {
  async function remove({ name }) {
    if (!confirm(`Remove ${name}, with its figures and alerts? Its posts stay.`)) return;
    await call("topics", { name }, "DELETE").catch((error) => report($("#topic-form .notice"), error));
    change(current().topic === name ? { topic: "" } : {});
  }
  const build = (topic) =>
    el("div.topic", {},
      el("div", {}, el("b", {}, topic.name), el("p.note", {}, topic.query),
        topic.unread > 0 && el("p.note", {}, `Reading stored posts: about ${number(topic.unread)} to go`)),
      el("button", { ariaLabel: `Remove ${topic.name}`, onclick: () => remove(topic) }, "Remove"));
  fill("#topic-list", topics, () => topics.map(build));
}

onSubmit("#topic-form", async ({ name, query }) => {
  const topic = await call("topics", {}, "POST", { name: name.value, query: query.value });
  name.form.reset();
  $("#topics-dialog").close();
  change({ topic: topic.name });
});

function inline(file) {
  return new Promise((resolve, reject) => {
    const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result), onerror: reject });
    reader.readAsDataURL(file);
  });
}

onSubmit("#try-form", async ({ text, images }) => {
  const post = { text: text.value, images: await Promise.all([...images.files].map(inline)) };
  const analysis = await call("analyze", {}, "POST", post);
  const terms = analysis.aspects.map(({ term, label }) => el(`span.chip.${label}`, {}, `${term}: ${label}`));
  $("#tried").replaceChildren(el("article.post", {}, describe({ post, analysis }), el("div.chips", {}, terms)));
});

onSubmit("#export-form", (_, format) =>
  format === "labels" ? download("corrections") : download("export", { ...listed, format }));

onSubmit("#token-form", async ({ token }) => {
  sessionStorage.setItem("token", token.value.trim());
  await call("revision").catch((error) => {
    throw error.status === 401 ? new Error("That is not this server's token.") : error;
  });
  $("#token-dialog").close();
  redraw();
});
