// The review page. Edits go out one at a time, each naming the version on the screen, so none is made blind.

import { all, announce, leave, onKeys, pageOf, swap, warnOfLeaving } from "./console.js";
import "./dialogs.js";
import * as kept from "./kept.js";
import { refresh } from "./reader.js";
import { show } from "./study.js";

const TYPING_PAUSE_MS = 900;
const PRESENCE_MS = 4000;

const byID = (id) => document.getElementById(id);
const impression = byID("impression");
const note = byID("note-text");
const status = byID("saved");

let queue = Promise.resolve();
let waiting = 0;
let epoch = 0; // A failed edit starts a new one, which drops the edits behind it: a signature above all.
let stored = impression.value;
let sent = stored;
let typing;
let keyImage = []; // the fields that describe the next note's

const excess = (box) => [...box.value.trim()].length - box.dataset.most;
const linesOf = (text) => text.split("\n").map((line) => line.replace(/[\p{Cc}\p{Cf}\s]+/gu, "")).filter(Boolean);

function isInReport({ text }) {
  const said = [stored, ...all("[data-note]").map((button) => button.dataset.text)].flatMap(linesOf);
  return linesOf(text).every((line) => said.includes(line));
}

// An edit goes to the job that is on the screen when it is made.
function enqueue(fields, url = impression.form.action) {
  const mine = epoch;
  waiting++;
  status.textContent = "Saving…";
  queue = queue.then(() => mine === epoch && send(url, fields)).catch(unreachable).finally(() => {
    if (--waiting === 0 && mine === epoch) status.textContent = excess(impression) > 0 ? "Not saved" : "Saved";
  });
}

async function send(url, fields) {
  const body = new URLSearchParams(fields);
  const op = body.get("op");
  body.set("version", byID("version").value);
  const response = await fetch(url, { method: "POST", body, headers: { "Dentinel-Script": "1" } });
  const next = response.headers.get("Dentinel-Location");
  if (next || response.status === 401) {
    epoch++;
    if (response.headers.has("Dentinel-Signed")) kept.signed();
    return leave(next ?? location.href);
  }
  const fresh = await pageOf(response);
  if (!fresh.getElementById("version")) throw new Error(response.statusText);
  if (response.ok && body.has("text")) kept.markSaved(body.get("text"));
  if (response.ok && op === "impression") stored = body.get("text");
  else adopt(fresh.getElementById("impression").value, response.status === 409);
  const before = new Set(all(".finding").map((row) => row.dataset.shows));
  swap(fresh);
  byID("overtaken").hidden = true;
  // The reader keeps its finding, whatever a new length brings with it.
  const added = !byID("reader")?.open && all(".finding").find((row) => !before.has(row.dataset.shows));
  show(added ? [added.dataset.shows] : undefined);
  if (added) reveal();
  refresh();
  if (response.ok && ["undo", "reject", "note"].includes(op)) kept.forget((text) => !isInReport(text) && !isShelved(text));
  kept.showKept();
  if (response.ok) return announce("Saved");
  fail(byID("messages").querySelector("[role=alert]").textContent);
}

const isShelved = ({ text }) => all("#kept blockquote").some((quote) => quote.textContent === text);

// adopt takes over the stored impression, after an undo or somebody else's edit. What was typed stays in sight.
function adopt(text, stale) {
  if (text === stored.trim() || text === stored) return;
  if (impression.value !== stored && !stale) return;
  clearTimeout(typing);
  impression.value = stored = sent = text;
  if (stale) kept.setAside("impression");
  else kept.release("impression");
  countCharacters(impression);
}

// fail stops the reporter with a dialog that no key in flight can close: one who types fast would otherwise sign right past it.
function fail(why) {
  epoch++;
  clearTimeout(typing);
  status.textContent = "Not saved";
  byID("refusal-text").textContent = why;
  for (const open of all("dialog[open]:not(#reader)")) open.close();
  sent = stored;
  kept.showKept();
  byID("refusal").showModal();
}
byID("refusal").addEventListener("keydown", (event) => event.key === "Escape" && event.preventDefault());

const unreachable = () => fail("The node did not answer, so this may not be saved. Load the page again to see how the report stands.");

function saveImpression() {
  clearTimeout(typing);
  if (impression.value === sent || byID("refusal").open || excess(impression) > 0) return;
  sent = impression.value;
  enqueue({ op: "impression", text: sent });
}

// A text that is too long stays whole in its box, and is not sent.
function countCharacters(box) {
  const warning = excess(box) > 0 ? `Not saved: this is ${excess(box)} characters too long.` : "";
  box.setCustomValidity(warning);
  byID(`${box.id}-warning`).textContent = warning;
  if (box === impression && warning) status.textContent = "Not saved";
}

for (const box of [impression, note]) {
  box.addEventListener("input", () => {
    kept.hold(box.id, box.value);
    countCharacters(box);
  });
}
impression.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(saveImpression, TYPING_PAUSE_MS);
});
impression.addEventListener("blur", saveImpression);
impression.addEventListener("keydown", ({ key }) => key === "Escape" && impression.blur());
warnOfLeaving(() => waiting > 0 || impression.value !== stored || byID("note").open);

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-edit]")) return;
  event.preventDefault();
  if (form.closest("#sign") && excess(impression) > 0) return fail("The impression is too long, and is not saved. Shorten it, and then sign.");
  saveImpression();
  enqueue([...new FormData(form, event.submitter), ...(form === note.form ? keyImage : [])], form.action);
  if (!form.matches("[data-stays]")) form.closest("dialog")?.close();
});
document.addEventListener("edit", ({ detail }) => enqueue(detail));

function insert(box, text) {
  const before = box.value.slice(0, box.selectionStart);
  box.setRangeText((before && !/\s$/.test(before) ? (box === impression ? "\n" : " ") : "") + text, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input"));
  box.focus();
}

function openNote({ note: finding = "", text = "", jaw = "" }, image = []) {
  Object.assign(note, { value: text }).form.elements.finding.value = finding;
  note.form.elements.jaw.value = jaw;
  keyImage = image;
  byID("note-image").hidden = !image.length;
  countCharacters(note);
  byID("note").showModal();
}
// Whether it was sent or cancelled, the text shows beside the impression for as long as the report lacks it.
byID("note").addEventListener("close", () => queue.then(() => byID("note").open || kept.setAside(note.id)));
document.addEventListener("keyimage", ({ detail }) => openNote({}, detail));
document.addEventListener("kept", ({ detail: { from, text } }) => {
  if (from === note.id) openNote({});
  const box = from === note.id ? note : impression;
  box.selectionStart = box.value.length;
  insert(box, linesOf(text).length > 1 ? text.split("\n").filter((line) => !box.value.split("\n").includes(line)).join("\n") : text);
});

document.addEventListener("click", ({ target }) => {
  const { dataset } = target.closest("button") ?? { dataset: {} };
  if ("note" in dataset || "writes" in dataset) openNote(dataset);
  if (dataset.clicks) byID(dataset.clicks).click();
  if (target.closest("[data-shows]")) reveal();
});
document.addEventListener("change", ({ target }) => {
  if (!target.matches("select[data-phrases]") || !target.value) return;
  const { value } = target;
  target.value = "";
  insert(byID(target.dataset.phrases), value);
});

// reveal scrolls the list of findings, and not the page, to the one that is shown.
function reveal() {
  const row = document.querySelector(".finding.shown");
  if (!row) return;
  const list = row.parentElement;
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
}

function step(by) {
  const rows = all(".finding");
  const at = rows.findIndex((row) => row.matches(".shown"));
  const pick = rows[at < 0 ? 0 : at + by]?.querySelector(".pick");
  pick?.focus();
  pick?.click();
}

function decide(op, event) {
  const row = document.querySelector(".finding.shown");
  if (event.repeat) return;
  if (!row) return step(1);
  const button = row.querySelector(`[data-op=${op}]`);
  if (button?.ariaPressed === "false") button.form.requestSubmit(button);
  step(1);
}

// The page is not changed under the reporter's hands. It only tells them who else is there, and what they did.
async function watchColleagues() {
  const version = byID("version").value;
  const response = await fetch(byID("presence").dataset.url, { headers: { "Dentinel-Poll": "1" } }).catch(() => null);
  if (!response?.ok) return;
  const now = await response.json();
  byID("colleague").hidden = !now.colleague;
  byID("colleague").firstElementChild.textContent = now.colleague;
  byID("overtaken").hidden = waiting > 0 || version !== byID("version").value || String(now.version) === version;
}
setInterval(watchColleagues, PRESENCE_MS);

const press = (id) => (event) => event.repeat || byID(id)?.click();

onKeys({
  j: () => step(1), k: () => step(-1), a: (event) => decide("accept", event), r: (event) => decide("reject", event),
  n: press("open-add"), d: press("open-deny"), w: press("open-note"), m: press("open-renumber"), t: press("open-state"),
  e: press("open-read"), v: press("open-reader"), u: press("undo"), y: press("redo"), s: press("open-sign"), i: () => impression.focus(),
});

kept.showKept(isInReport);
const first = document.querySelector(".finding");
if (first) show([first.dataset.shows]);
