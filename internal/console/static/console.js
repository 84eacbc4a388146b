// What every page shares: local times, dialogs, copying, keys, and parts that refresh themselves.

const POLL_MS = 2000;

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

const months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

// The server writes times in its own zone, which need not be the reader's.
function localise(root) {
  for (const time of all("time[datetime]", root)) {
    const t = new Date(time.dateTime);
    const clock = t.toTimeString().slice(0, "seconds" in time.dataset ? 8 : 5);
    time.textContent = `${t.getDate()} ${months[t.getMonth()]} ${t.getFullYear()}, ${clock}`;
  }
}

// At a phone's width a row has no headings above it, so each cell carries its own.
function labelCells(root) {
  for (const cell of all("tbody td", root)) {
    const heading = cell.closest("table").tHead?.rows[0].cells[cell.cellIndex];
    if (heading && !heading.querySelector(".unseen") && cell.textContent.trim()) cell.dataset.heading = heading.textContent;
  }
}

const served = new Map(all("[data-part]").map((part) => [part.id, part.innerHTML]));

// swap takes over the parts of a fresh copy of the page that have changed, and keeps the focus where it was.
export function swap(fresh) {
  const focused = document.activeElement?.id;
  for (const part of all("[data-part]")) {
    const next = fresh.getElementById(part.id);
    if (!next || served.get(part.id) === next.innerHTML) continue;
    served.set(part.id, next.innerHTML);
    const scrolled = part.querySelector("ul")?.scrollTop;
    part.replaceChildren(...next.childNodes);
    if (scrolled) part.querySelector("ul")?.scrollTo(0, scrolled);
    localise(part);
    labelCells(part);
  }
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus({ preventScroll: true });
}

export async function pageOf(response) {
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

let leaving = false;

// leave goes to a page, or loads this one again, with no warning: kept.js has what was typed.
export function leave(url) {
  leaving = true;
  if (url && url !== location.href) location.assign(url);
  else location.reload();
}

export function warnOfLeaving(hasUnsaved) {
  window.addEventListener("beforeunload", (event) => !leaving && hasUnsaved() && event.preventDefault());
}

const editionOf = (page) => page.querySelector("[data-edition]")?.dataset.edition;
const occupied = () => document.hidden || document.querySelector("dialog[open], form[aria-busy]") || String(getSelection());

async function poll() {
  try {
    document.getElementById("selecting").hidden = !String(getSelection());
    if (occupied()) return;
    const response = await fetch(location.href, { headers: { "Dentinel-Poll": "1" }, redirect: "manual" });
    if (response.status >= 500) throw new Error(response.statusText);
    document.getElementById("offline").hidden = true;
    const fresh = await pageOf(response);
    if (occupied()) return;
    // A session that ended leads to the sign-in page, so that no patient stays on an unattended screen.
    if (!response.ok || editionOf(fresh) !== editionOf(document)) location.reload();
    else swap(fresh);
  } catch {
    document.getElementById("offline").hidden = false;
  } finally {
    setTimeout(poll, POLL_MS);
  }
}

async function watchSession() {
  const response = await fetch("/session", { headers: { "Dentinel-Poll": "1" } }).catch(() => null);
  if (response?.status === 401) leave();
}

async function copy(button) {
  const { copy: text } = button.dataset;
  if (navigator.clipboard) {
    await navigator.clipboard.writeText(text);
  } else { // Plain HTTP on a network has no clipboard API.
    document.addEventListener("copy", (event) => { event.clipboardData.setData("text/plain", text); event.preventDefault(); }, { once: true });
    document.execCommand("copy");
  }
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  announce("Copied");
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  if (button.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  if ("closes" in button.dataset) button.closest("dialog").close();
  if ("copy" in button.dataset) copy(button);
});

// A second click must not do a thing twice.
window.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.method !== "post") return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  if (event.submitter?.dataset.busy) event.submitter.textContent = event.submitter.dataset.busy;
});
window.addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

// onKeys calls a handler for each plain key that is pressed outside fields and dialogs.
export function onKeys(handlers) {
  document.addEventListener("keydown", (event) => {
    const typing = event.target.closest("input:not([type=range]), select, textarea") || document.querySelector("dialog[open]");
    const handler = handlers[event.key.toLowerCase()];
    if (!handler || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    handler(event);
  });
}

function stepRows(by) {
  const rows = all(".opens");
  const at = rows.indexOf(document.activeElement);
  rows[at < 0 ? 0 : at + by]?.focus();
}

onKeys({ j: () => stepRows(1), k: () => stepRows(-1), "/": () => document.querySelector("input[type=search]")?.select() });
localise(document);
labelCells(document);
for (const field of all("input[name=zone]")) field.value = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (document.querySelector("[data-live]")) setTimeout(poll, POLL_MS);
if (document.querySelector(".bar")) setInterval(watchSession, 15 * POLL_MS);
