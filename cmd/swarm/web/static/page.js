// Keeps a page current, and sends its forms to the JSON API. The server renders
// every page; when a run's log grows, the page is fetched again and patched.
import { patch } from "./patch.js";
import { listenToKeys, restoreTheme } from "./keys.js";

const POLL_MS = 3000; // for what has no stream: the list, and a run that may be resumed
const PAUSE_MS = 250; // between refreshes, at least

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {EventSource | undefined} */
let stream;
let shown = "";
let busy = false;
let behind = false;

/** Brings the page up to date. Calls that come meanwhile add up to one more round. */
async function refresh() {
  behind = true;
  if (busy) return;
  busy = true;
  while (behind && !document.hidden) {
    behind = false;
    const began = performance.now();
    byId("connection").textContent = await load();
    follow();
    await new Promise((wake) => setTimeout(wake, Math.max(PAUSE_MS, 2 * (performance.now() - began))));
  }
  busy = false;
}

/** @returns {Promise<string>} why the page is out of date, or nothing */
async function load() {
  let response, html;
  try {
    response = await fetch(location.href);
    html = await response.text();
  } catch {
    return "No connection to swarm serve. Trying again…";
  }
  if (html === shown) return "";
  const next = new DOMParser().parseFromString(html, "text/html");
  const main = next.getElementById("main");
  if (!response.ok || !main) return `Out of date: ${main?.querySelector("p")?.textContent ?? response.statusText}`;
  shown = html;
  document.title = next.title;
  patch(byId("main"), main);
  return "";
}

/** Listens to a live run. A hidden tab lets go, since a browser allows a host only six connections. */
function follow() {
  const address = document.hidden ? undefined : byId("main").dataset.events;
  if (!address || stream?.readyState === EventSource.CLOSED) {
    stream?.close();
    stream = undefined;
  }
  if (!address || stream) return;
  const opened = (stream = new EventSource(address));
  opened.addEventListener("message", refresh);
  opened.addEventListener("error", refresh);
  opened.addEventListener("end", () => {
    opened.close();
    void refresh();
  });
}

/** @param {string} text nothing hides the alert */
function warn(text) {
  byId("alert").hidden = !text;
  byId("alert").firstElementChild?.replaceChildren(text);
}

/**
 * The filled-in fields of a form. A button with a name sets that field to true.
 * @param {HTMLFormElement} form
 * @param {HTMLButtonElement} button
 */
function fields(form, button) {
  /** @type {Record<string, string | number | boolean>} */
  const values = button.name ? { [button.name]: true } : {};
  for (const field of form.elements) {
    if ((field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) && field.value) {
      values[field.name] = field.type === "number" ? Number(field.value) : field.value;
    }
  }
  return values;
}

/** @param {SubmitEvent} event */
async function act(event) {
  const { target: form, submitter: button } = event;
  if (!(form instanceof HTMLFormElement) || form.method !== "post" || !(button instanceof HTMLButtonElement)) return;
  event.preventDefault();
  if (form.ariaBusy || (button.dataset.confirm && !confirm(button.dataset.confirm))) return;
  form.ariaBusy = "true";
  try {
    const response = await fetch(button.getAttribute("formaction") ?? form.action, {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(fields(form, button)),
    });
    warn(/** @type {{error?: string}} */ (await response.json()).error ?? "");
  } catch {
    warn("swarm serve did not answer. Is it still running?");
  }
  form.ariaBusy = null;
  await refresh();
}

restoreTheme(byId("theme"));
listenToKeys();
byId("alert").querySelector("button")?.addEventListener("click", () => warn(""));
document.addEventListener("submit", act);
const run = byId("main").dataset.run;
// A page opened as "latest" stays with the run that it first showed.
if (run) history.replaceState(null, "", location.pathname.replace(/^.*?\/runs\/[^/]+/, run) + location.search + location.hash);
if ("poll" in byId("main").dataset) {
  follow();
  setInterval(refresh, POLL_MS);
  document.addEventListener("visibilitychange", () => (document.hidden ? follow() : refresh()));
}
