// What a reporter types stays in this tab's storage until they have signed it, used it or dismissed it. So it outlasts a
// clash, a new analysis, a retraction and the end of a session.

import { announce } from "./console.js";

const shelf = document.getElementById("kept");
const key = `kept ${shelf?.dataset.account} ${shelf?.dataset.scan}`;

// Each text has the name of the box that it is being typed in, until it is set aside.
let texts = JSON.parse(sessionStorage.getItem(key) ?? "[]");
let isInReport = (kept) => kept.saved && "reviewable" in shelf.dataset;

function store(next) {
  texts = next.filter(({ text }) => text.trim());
  if (texts.length) sessionStorage.setItem(key, JSON.stringify(texts));
  else sessionStorage.removeItem(key);
}

const others = (box) => texts.filter((kept) => kept.box !== box);

export const hold = (box, text) => store([...others(box), { box, text }]);
export const release = (box) => store(others(box));
export const markSaved = (text) => store(texts.map((kept) => (kept.text === text ? { ...kept, saved: true } : kept)));

// signed forgets what the signed report holds.
export const signed = () => store(texts.filter((kept) => !isInReport(kept)));

// forget is for text that its author has taken out of the report on purpose.
export const forget = (is) => store(texts.filter((kept) => !(kept.saved && is(kept))));

export function setAside(box) {
  store(texts.map((kept) => (kept.box === box ? { ...kept, box: undefined, from: box } : kept)));
  showKept();
}

// showKept lists the texts that are in no box and not in the report. The review page says how to tell the latter.
export function showKept(test = isInReport) {
  isInReport = test;
  const lost = texts.filter((kept) => !kept.box && !isInReport(kept));
  shelf?.replaceChildren(...lost.filter((kept, i) => lost.findIndex(({ text }) => text === kept.text) === i).map((kept) => {
    const item = document.getElementById("kept-text").content.firstElementChild.cloneNode(true);
    item.querySelector("blockquote").textContent = item.querySelector("[data-copy]").dataset.copy = kept.text;
    item.addEventListener("click", ({ target: { value } }) => {
      if (!value) return;
      store(texts.filter(({ box, text }) => box || text !== kept.text));
      if (value === "use") document.dispatchEvent(new CustomEvent("kept", { detail: kept }));
      else announce("Dismissed");
      showKept();
    });
    return item;
  }));
}

store(texts.map((kept) => ({ ...kept, box: undefined, from: kept.box ?? kept.from })));
showKept();
