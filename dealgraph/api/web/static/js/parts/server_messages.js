// These components tell the reader what the server needs, what it is doing, and how changes have ended.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { login } from "../api.js";
import { html } from "../html.js";
import { access, outage, unfinishedTasks } from "../server_state.js";
import { useStore } from "../store.js";
import { dismiss, notices, stopTask } from "../writes.js";
import { labelled } from "./fields.js";
import { Failure, message } from "./layout.js";
import { prose } from "./prose.js";

const TASK_TITLES = {
  ingest: "Reading files",
  fetch: "Fetching",
  refresh: "Refreshing the scores",
  backtest: "Backtesting",
  forget: "Forgetting a source",
  restore: "Restoring rows",
  review_names: "Finding doubtful names",
  demo: "Preparing the demo",
};

function Login({ wasRefused, give }) {
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [isUnusable, setUnusable] = useState(false);
  useLayoutEffect(() => input.current?.focus(), []);
  function onSubmit(event) {
    event.preventDefault();
    const token = input.current?.value.trim() ?? "";
    if (/^[ -~]+$/.test(token)) give(token);
    else setUnusable(true);
  }
  const fault = isUnusable
    ? "A token has only ASCII letters, digits and signs."
    : wasRefused && "That is not this server's token.";
  return html`<form class="banner login" onSubmit=${onSubmit}>
    <h2>This server needs its token</h2>
    ${labelled("The token that it printed when it started, or the value of DEALGRAPH_TOKEN", html`<input ref=${input} type="password" required />`)}
    <button class="primary">Go on</button>
    ${fault && html`<${Failure} error=${{ message: `${fault} Try again.` }} />`}
  </form>`;
}

export function Banners() {
  const [asked, failure, rules] = [useStore(login), useStore(outage), useStore(access)];
  const wayBack = location.pathname.endsWith("/demo/") && html`<a href="../">Back to your own workspace</a>`;
  return [
    asked && html`<${Login} ...${asked} />`,
    failure &&
      html`<p class="banner error" role="alert">${failure} What you see may be out of date. The page keeps trying.</p>`,
    rules?.is_demo && html`<p class="banner">This is the demo. Every company in it is invented. ${wayBack}</p>`,
  ];
}

/** Say why a view offers no changes, if it offers none. */
export function WhyReadOnly() {
  const why = useStore(access)?.why_read_only;
  return why && message(why);
}

function taskLine(task) {
  return html`<li key=${task.id}>
    <span><b>${TASK_TITLES[task.operation] ?? "Storing your change"}</b><small>${task.doing}</small></span>
    ${task.share_done == null ? html`<progress></progress>` : html`<progress value=${task.share_done}></progress>`}
    <button onClick=${() => stopTask(task)}>Stop</button>
  </li>`;
}

function noticeLine(notice) {
  function undo() {
    dismiss(notice);
    notice.undo();
  }
  return html`<li class=${notice.isError ? "error" : null} role=${notice.isError ? "alert" : null}>
    <span>${prose(notice.text)}</span>
    ${notice.undo && html`<button onClick=${undo}>Undo</button>`}
    <button aria-label="Dismiss" onClick=${() => dismiss(notice)}>×</button>
  </li>`;
}

export function Activity() {
  const [tasks, shown] = [useStore(unfinishedTasks), useStore(notices)];
  return html`<ul class="activity" aria-label="Activity" aria-live="polite">${shown.map(noticeLine)}${tasks.map(taskLine)}</ul>`;
}
