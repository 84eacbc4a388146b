// The review page. Edits go out one at a time, each naming the version on the screen, so none is made blind.

import { all, announce, onKeys, pageOf, swap } from "./console.js";
import { show, shownSpot } from "./study.js";

const TYPING_PAUSE_MS = 900;

const byID = (id) => document.getElementById(id);
const impression = byID("impression");
const status = byID("saved");

let queue = Promise.resolve();
let waiting = 0;
let epoch = 0; // A failed edit starts a new one, which drops the edits behind it: a signature above all.
let stored = impression.value;
let sent = stored;
let typing;

function enqueue(url, fields) {
  const mine = epoch;
  waiting++;
  status.textContent = "Saving…";
  queue = queue.then(() => mine === epoch && send(url, fields)).catch(unreachable).finally(() => {
    if (--waiting === 0 && mine === epoch) status.textContent = "Saved";
  });
}

async function send(url, fields) {
  const body = new URLSearchParams(fields);
  body.set("version", byID("version").value);
  const response = await fetch(url, { method: "POST", body, headers: { "Dentinel-Script": "1" } });
  const next = response.headers.get("Dentinel-Location");
  if (next || response.status === 401) {
    epoch++;
    waiting = 0;
    stored = impression.value;
    return location.assign(next ?? location.href);
  }
  const fresh = await pageOf(response);
  if (!fresh.getElementById("version")) throw new Error(response.statusText);
  if (response.ok && body.get("op") === "impression") stored = body.get("text");
  else adopt(fresh.getElementById("impression").value, response.status === 409);
  const before = new Set(all(".finding").map((row) => row.dataset.shows));
  swap(fresh);
  const added = all(".finding").find((row) => !before.has(row.dataset.shows));
  show(added && [added.dataset.shows]);
  if (added) reveal();
  if (response.ok) return announce("Saved");
  fail(byID("messages").querySelector("[role=alert]").textContent);
}

// adopt takes over the stored impression, after an undo or somebody else's edit. What was typed stays in sight.
function adopt(text, stale) {
  if (text === stored.trim() || text === stored) return;
  const typed = impression.value !== stored;
  if (typed && !stale) return;
  if (typed) {
    byID("unsaved").hidden = false;
    byID("unsaved").querySelector("blockquote").textContent = impression.value;
  }
  clearTimeout(typing);
  impression.value = stored = sent = text;
}

// fail stops the reporter with a dialog that no key in flight can close: one who types fast would otherwise sign right past it.
function fail(why) {
  epoch++;
  clearTimeout(typing);
  status.textContent = "Not saved";
  byID("refusal-text").textContent = why;
  for (const open of all("dialog[open]")) open.close();
  sent = stored;
  byID("refusal").showModal();
}
byID("refusal").addEventListener("keydown", (event) => event.key === "Escape" && event.preventDefault());

const unreachable = () => fail("The node did not answer, so this may not be saved. Load the page again to see how the report stands.");

function saveImpression() {
  clearTimeout(typing);
  if (impression.value === sent || byID("refusal").open) return;
  sent = impression.value;
  enqueue(impression.form.action, { op: "impression", text: sent });
}

impression.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(saveImpression, TYPING_PAUSE_MS);
});
impression.addEventListener("blur", saveImpression);
impression.addEventListener("keydown", ({ key }) => key === "Escape" && impression.blur());
window.addEventListener("beforeunload", (event) => (waiting > 0 || impression.value !== stored) && event.preventDefault());

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-edit]")) return;
  event.preventDefault();
  saveImpression();
  enqueue(form.action, new FormData(form, event.submitter));
  form.closest("dialog")?.close();
});

// A dialog starts from the tooth that is being looked at. This runs before it opens and takes the focus.
document.body.addEventListener("click", ({ target }) => {
  const dialog = byID(target.closest("[data-opens]")?.dataset.opens);
  if (!dialog) return;
  dialog.querySelector("form").reset();
  const tooth = dialog.querySelector("[name=tooth]");
  if (tooth) tooth.value = shownSpot()?.dataset.tooth ?? "";
  placeFields();
  offerFinding();
});

// Only a finding of a tooth asks for one, and only one that has no side of its own asks for a side.
function placeFields() {
  const { label, tooth, side } = byID("add").querySelector("form").elements;
  const takes = label.selectedOptions[0].dataset.takes ?? "tooth";
  for (const field of [tooth, side]) field.closest(".field").hidden = field.disabled = !takes.includes(field.name);
  for (const field of all("[data-detail]")) field.closest(".field").hidden = field.disabled = label.value !== "impacted_or_disodontiasis";
}
byID("add").addEventListener("change", placeFields);

// The finding that is being looked at can move by itself. One that has no number yet can move in no other way.
function offerFinding() {
  const { finding, tooth } = byID("renumber").querySelector("form").elements;
  const row = document.querySelector(".finding.shown");
  finding.closest("label").hidden = !row;
  finding.value = row?.dataset.shows ?? "";
  finding.checked = tooth.disabled = Boolean(row) && !shownSpot().dataset.tooth;
  byID("only").textContent = shownSpot()?.dataset.name;
}
byID("renumber").addEventListener("change", ({ target }) => {
  if (target.name === "finding") target.form.elements.tooth.disabled = target.checked;
});

// reveal scrolls the list of findings, and not the page, to the one that is shown.
function reveal() {
  const row = document.querySelector(".finding.shown");
  if (!row) return;
  const list = row.parentElement;
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
}
document.addEventListener("click", ({ target }) => target.closest("[data-shows]") && reveal());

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

const press = (id) => (event) => event.repeat || byID(id).click();

onKeys({
  j: () => step(1), k: () => step(-1), a: (event) => decide("accept", event), r: (event) => decide("reject", event),
  n: press("open-add"), m: press("open-renumber"), t: press("open-state"), u: press("undo"), s: press("open-sign"), i: () => impression.focus(),
});

const first = document.querySelector(".finding");
if (first) show([first.dataset.shows]);
