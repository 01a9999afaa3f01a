// Calls to the server. The token lasts as long as the tab.

import { el } from "./dom.js";

async function request(path, query = {}, method = "GET", body = undefined) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null);
  const token = sessionStorage.getItem("token");
  const answer = await fetch(`api/${path}?${new URLSearchParams(given)}`, {
    method,
    body: JSON.stringify(body),
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
  }).catch(() => {
    throw new Error("The server does not answer. This page will carry on when it does.");
  });
  if (answer.ok) return answer;
  const problem = await answer.json().catch(() => ({ detail: answer.statusText }));
  throw Object.assign(new Error(problem.detail), problem, { status: answer.status });
}

export async function call(...how) {
  const answer = await request(...how);
  return answer.status === 204 ? null : answer.json();
}

export async function download(path, query) {
  const answer = await request(path, query);
  const name = answer.headers.get("Content-Disposition").split('"')[1];
  const href = URL.createObjectURL(await answer.blob());
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
