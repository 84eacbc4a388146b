// The evidence panel: a sentence, a tooth or a mark names its spots in data-shows, and the panel shows one of them.

import { all } from "./console.js";

const spotOf = (id) => document.getElementById(`spot-${id}`);
const idsOf = (element) => element.dataset.shows.split(" ");

const calm = matchMedia("(prefers-reduced-motion)");

let offered = [];
let shown;

export const shownSpot = () => spotOf(shown);

// show offers some spots, and shows the one named, or else the first.
export function show(ids = offered, id = shown) {
  offered = ids.filter(spotOf);
  shown = offered.includes(id) ? id : offered[0];
  for (const spot of all(".spot")) spot.hidden = spot !== shownSpot();
  document.getElementById("nothing-shown").hidden = shown !== undefined;
  for (const element of all("[data-shows]")) {
    const on = idsOf(element).includes(shown);
    element.classList.toggle("shown", on);
    if (element.matches("button")) element.ariaCurrent = on ? "true" : null;
  }
  const choices = document.getElementById("choices");
  const hadFocus = choices.contains(document.activeElement);
  choices.hidden = offered.length < 2;
  choices.replaceChildren(...offered.map(choice));
  if (hadFocus) choices.querySelector("[aria-pressed=true]")?.focus();
}

function choice(id) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: spotOf(id).dataset.name, ariaPressed: id === shown });
  button.addEventListener("click", () => show(offered, id));
  return button;
}

document.addEventListener("click", ({ target }) => {
  const source = target.closest("[data-shows]");
  if (!source) return;
  show(idsOf(source), null);
  if (!source.closest("form, .finding") && !inSight(shownSpot())) document.getElementById("inspector").scrollIntoView({ block: "nearest", behavior: calm.matches ? "auto" : "smooth" });
});

function inSight(element) {
  const box = element?.getBoundingClientRect();
  return !box || (box.top >= 0 && box.bottom < innerHeight + 60);
}

document.addEventListener("input", ({ target }) => {
  if (!target.matches(".spot input[type=range]")) return;
  const spot = target.closest(".spot");
  spot.querySelector("output").value = `${target.value > 0 ? "+" : ""}${Number(target.value).toFixed(1)} mm`;
  for (const image of all("img", spot)) {
    const url = new URL(image.src);
    url.searchParams.set("shift", target.value);
    image.src = url;
  }
});

// The chart is one stop for the Tab key, and the arrows move within it.
document.addEventListener("keydown", (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -16, ArrowDown: 16 }[event.key];
  if (!step || event.altKey || !event.target.matches(".tooth")) return;
  event.preventDefault();
  const teeth = all(".tooth");
  const next = teeth[teeth.indexOf(event.target) + step];
  if (!next) return;
  event.target.tabIndex = -1;
  next.tabIndex = 0;
  next.focus();
  show(idsOf(next), null);
});
