// The review page's dialogs for findings and teeth. Each starts from the tooth that is being looked at.

import { all } from "./console.js";
import { shownSpot } from "./study.js";

const byID = (id) => document.getElementById(id);
const fieldsOf = (id) => byID(id).querySelector("form").elements;

// This runs before the dialog opens and takes the focus.
document.body.addEventListener("click", ({ target }) => {
  const id = target.closest("[data-opens]")?.dataset.opens;
  if (!["add", "deny", "renumber", "state", "read"].includes(id)) return;
  byID(id).querySelector("form").reset();
  if (fieldsOf(id).tooth && id !== "deny") fieldsOf(id).tooth.value = shownSpot()?.dataset.tooth ?? "";
  if (id === "renumber") offerFinding();
  byID(id).dispatchEvent(new Event("change"));
});

// Typing replaces a number that was filled in.
for (const type of ["focusin", "click"]) document.addEventListener(type, ({ target }) => target.matches("dialog [inputmode=numeric]") && target.select());

const offer = (field, offered) => (field.closest("label").hidden = field.disabled = !offered);

// Only a finding of a tooth asks for one, and only one that has no side of its own asks for a side.
for (const id of ["add", "deny"]) {
  byID(id).addEventListener("change", () => {
    const { label, tooth, side } = fieldsOf(id);
    for (const field of [tooth, side]) offer(field, (label.selectedOptions[0].dataset.takes ?? "tooth").includes(field.name));
    for (const field of all("[data-detail]", byID(id))) offer(field, label.value === "impacted_or_disodontiasis");
  });
}

byID("read").addEventListener("change", () => offer(fieldsOf("read").normal, fieldsOf("read").region.value !== "whole_volume"));

// The finding that is being looked at can move by itself. One that has no number yet can move in no other way.
function offerFinding() {
  const { finding } = fieldsOf("renumber");
  const row = document.querySelector(".finding.shown[data-movable]");
  offer(finding, row);
  finding.value = row?.dataset.shows ?? "";
  finding.checked = Boolean(row) && !shownSpot().dataset.tooth;
  byID("only").textContent = shownSpot()?.dataset.name;
}

const jawOf = (number) => ({ 1: "upper", 2: "upper", 3: "lower", 4: "lower" })[number[0]];
const sideOf = (number) => ({ 1: "right", 2: "left", 3: "left", 4: "right" })[number[0]];

// A slip of one digit moves a tooth to another jaw or side, so that needs a second act.
function askFirst() {
  const { finding, tooth, to } = fieldsOf("renumber");
  tooth.disabled = finding.checked;
  const from = finding.checked ? shownSpot().dataset.tooth ?? "" : tooth.value;
  const side = sideOf(from) ?? (finding.checked ? shownSpot().dataset.side : undefined);
  const crosses = Boolean(jawOf(to.value) && ((jawOf(from) && jawOf(from) !== jawOf(to.value)) || (side && side !== sideOf(to.value))));
  offer(byID("crossing"), crosses);
  byID("crossing-to").textContent = `${jawOf(to.value)} ${sideOf(to.value)}`;
}
byID("renumber").addEventListener("change", askFirst);
byID("renumber").addEventListener("input", ({ target }) => {
  if (target.name === "to" || target.name === "tooth") byID("crossing").checked = false;
  askFirst();
});
