// The reader: three cuts through one place of the scan. It sends a reporter's changes to review.js as "edit" events.

import { all } from "./console.js";
import { shownSpot } from "./study.js";
import * as marks from "./marks.js";
import { along, distance, minus, normalOf, place, project, text } from "./space.js";

const OUTSIDE = -32768;
const HELP = {
  move: "Drag along the panoramic view, or in a cut. The wheel steps, and with Ctrl it zooms.",
  measure: "Drag to measure.",
  canal: "Drag the orange outline to where the canal is. Where there is none, click the canal.",
};

const byID = (id) => document.getElementById(id);
const reader = byID("reader");
const editable = Boolean(byID("reader-use"));
const panes = all(".pane").map((figure) => ({
  cut: figure.dataset.cut, figure, canvas: figure.querySelector("canvas"), svg: figure.querySelector("svg"),
  width: { across: 50, along: 70, axial: 150 }[figure.dataset.cut],
}));

let at; // the place that the panes share
let pan; // a place in the panoramic view, until the node has said where that is
let tilts = []; // the calipers that the cuts are tilted to hold
let tool = "move";
let loose; // the ends of a line that belongs to no finding
let dragged; // what the pointer moves, drawn in place of the stored one

const lengthsOf = (spot) => JSON.parse(spot?.dataset.lengths ?? "[]");
const canals = () => JSON.parse(reader.querySelector("[data-canals]").dataset.canals);
const edit = (fields) => document.dispatchEvent(new CustomEvent("edit", { detail: fields }));

const lookOf = (pane) => [["cut", pane.cut], ["width", pane.width], pan ? ["pan", pan] : ["at", text(at)], ...tilts.map((ends) => ["caliper", text(...ends)])];

// Each pane has one request under way, and then asks for the latest place. So a drag never queues up frames.
async function load(pane) {
  if (pane.figure.ariaBusy) return;
  pane.figure.ariaBusy = "true";
  try {
    for (let query; (query = String(new URLSearchParams(lookOf(pane)))) !== pane.query;) {
      const asked = pan;
      const response = await fetch(`${reader.dataset.frames}?${query}`, { headers: { "Dentinel-Script": "1" } });
      if (!response.ok) throw new Error(response.statusText);
      const frame = JSON.parse(response.headers.get("Dentinel-Frame"));
      frame.greys = new Int16Array(await response.arrayBuffer());
      Object.assign(pane, { frame, query });
      if (asked) at = frame.at;
      if (!byID("level").dataset.set) chooseWindow(frame.greys);
      paint(pane);
      byID("reader-place").firstChild.setAttribute("d", `M${frame.pan[0]} 0V1M${frame.pan[0] - 0.01} ${frame.pan[1]}h0.02`);
      byID("reader-source").textContent = frame.copy
        ? `${frame.lacking} This is a copy of the jaws alone, with voxels of ${frame.voxel.toFixed(2)} mm.`
        : `The scan's own voxels, ${frame.voxel.toFixed(2)} mm.`;
    }
  } catch {
    // A picture of another place must not stay under the new one's name.
    pane.frame = pane.query = undefined;
    pane.canvas.width = 0;
    pane.svg.replaceChildren();
    byID("reader-source").textContent = "The node did not send the image. Move to try again.";
  } finally {
    pane.figure.ariaBusy = null;
  }
}

const loadAll = () => panes.forEach(load);

function goTo(point) {
  [at, pan, tilts] = [point, undefined, []];
  loadAll();
}

// Cone-beam grey values differ between scanners, so the first frame chooses the window.
function chooseWindow(greys) {
  const sorted = greys.filter((grey) => grey !== OUTSIDE).sort();
  if (!sorted.length) return;
  const low = sorted[Math.floor(sorted.length * 0.01)];
  const span = Math.max(sorted[Math.floor(sorted.length * 0.97)] - low, 50) * 1.2;
  Object.assign(byID("level"), { min: Math.round(low - span), max: Math.round(low + 3 * span), value: low + span / 2 }).dataset.set = true;
  Object.assign(byID("window"), { max: Math.round(4 * span), value: span });
}

function paint(pane) {
  if (!pane.frame) return;
  const { greys } = pane.frame;
  const size = Math.sqrt(greys.length);
  const image = new ImageData(size, size);
  const [level, width] = [byID("level").valueAsNumber, byID("window").valueAsNumber];
  for (let i = 0; i < greys.length; i++) {
    image.data[4 * i] = image.data[4 * i + 1] = image.data[4 * i + 2] = greys[i] === OUTSIDE ? 0 : ((greys[i] - level) / width + 0.5) * 255;
    image.data[4 * i + 3] = 255;
  }
  Object.assign(pane.canvas, { width: size, height: size }).getContext("2d").putImageData(image, 0, 0);
  mark(pane);
}

function calipersIn(frame) {
  const stored = lengthsOf(shownSpot()).map((length) => (length.name === dragged?.name ? dragged : length));
  return [...stored, { ends: loose }].filter(({ ends }) => ends && marks.holds(frame, ends));
}

function mark({ frame, svg }) {
  if (!frame) return;
  const stretches = marks.stretches(frame, canals());
  if (dragged?.stretch && dragged.frame === frame) stretches.push({ ...dragged.stretch, at: dragged.ends[1], steepness: dragged.stretch.steepness || 1 });
  svg.setAttribute("viewBox", `${-frame.width / 2} ${-frame.width / 2} ${frame.width} ${frame.width}`);
  svg.replaceChildren(...marks.bearings(frame, at), ...(byID("marks").checked
    ? [...stretches.map((stretch) => marks.canal(frame, stretch)), ...calipersIn(frame).map((length, i) => marks.caliper(frame, length, i))] : []));
}

// refresh draws the marks again, after the report or the chosen finding has changed.
export function refresh() {
  if (!reader?.open) return;
  panes.forEach(mark);
  byID("reader-help").textContent = HELP[tool] + (tool === "measure" && editable ? " Drag the end of a blue line to correct it." : "");
  if (!editable) return;
  const lengths = lengthsOf(shownSpot());
  const chosen = byID("reader-quantity").value;
  byID("reader-use").hidden = !loose || !lengths.length;
  byID("reader-length").textContent = loose && `${distance(...loose).toFixed(1)} mm`;
  byID("reader-quantity").replaceChildren(...lengths.map(({ name, words }) => new Option(`${shownSpot().dataset.name}: ${words}`, name, false, name === chosen)));
}

function pointerIn({ svg }, frame, event) {
  const box = svg.getBoundingClientRect();
  return place(frame, ((event.clientX - box.x) / box.width - 0.5) * frame.width, ((event.clientY - box.y) / box.height - 0.5) * frame.width);
}

// nearest returns the candidate whose point shows nearest to the pointer, if one is within reach.
function nearest(frame, pointer, reach, candidates) {
  const apart = ({ at: point }) => Math.hypot(...minus(project(frame, point), project(frame, pointer)).slice(0, 2));
  return candidates.filter((candidate) => apart(candidate) < reach).sort((a, b) => apart(a) - apart(b))[0];
}

// Each tool begins a drag at a point, and returns what to do as the pointer moves and when it is released.
const tools = {
  move: (frame, start) => [(now) => goTo(along(frame.centre, minus(start, now), 1)), (now) => now === start && goTo(start)],

  measure(frame, start) {
    const ends = calipersIn(frame).flatMap((length) => (editable || !length.name ? length.ends.map((end, i) => ({ at: end, i, length })) : []));
    const { i = 1, length = { ends: [start, start] }, at: end = start } = nearest(frame, start, frame.width / 40, ends) ?? {};
    const moved = (now) => length.ends.with(i, along(end, minus(now, start), 1));
    if (!length.name) return [(now) => (loose = moved(now)), (now) => now === start && (loose = undefined)];
    return [(now) => (dragged = { ...length, ends: moved(now) }), (now) => now !== start && measured(length.name, moved(now))];
  },

  canal(frame, start) {
    const stretch = nearest(frame, start, Math.max(3, frame.width / 40), marks.stretches(frame, canals()));
    const ends = (now) => (stretch ? [stretch.at, now === start ? now : along(stretch.at, minus(now, start), 1)] : [now, now]);
    return [(now) => (dragged = { frame, stretch, ends: ends(now) }), (now) => edit({ op: "canal", line: text(...ends(now)) })];
  },
};

const measured = (measurement, ends) => edit({ op: "measure", finding: shownSpot().dataset.finding, measurement, line: text(...ends) });

// drag follows the pointer until it is released. A slip of under three pixels is still a click.
function drag(event, move, end = () => {}) {
  const target = event.currentTarget;
  const done = new AbortController();
  let moved = false;
  target.setPointerCapture(event.pointerId);
  target.addEventListener("pointermove", (now) => (moved ||= Math.hypot(now.clientX - event.clientX, now.clientY - event.clientY) > 3) && move(now), done);
  target.addEventListener("pointerup", (now) => end(moved ? now : event), done);
  target.addEventListener("lostpointercapture", () => { done.abort(); dragged = undefined; refresh(); }, done);
}

function step(pane, by) {
  if (!pane.frame) return;
  // A step is a voxel, so that no slice is passed over. It starts from the place that was last asked for.
  goTo(along(tilts.length ? pane.frame.centre : at, normalOf(pane.frame), by * Math.min(pane.frame.voxel, 1)));
}

function zoom(pane, by) {
  pane.width = Math.min(Math.max(pane.width * 1.25 ** -by, 10), 500);
  load(pane);
}

function listen(pane) {
  const film = pane.svg.parentElement;
  film.addEventListener("pointerdown", (event) => {
    const { frame } = pane;
    if (!frame || event.button !== 0) return;
    const start = pointerIn(pane, frame, event);
    const [move, end] = tools[tool](frame, start);
    drag(event, (now) => { move(pointerIn(pane, frame, now)); refresh(); }, (now) => end(now === event ? start : pointerIn(pane, frame, now)));
  });
  film.addEventListener("wheel", (event) => {
    event.preventDefault();
    const by = Math.sign(event.deltaY || event.deltaX);
    if (event.ctrlKey) zoom(pane, -by);
    else step(pane, by * (event.shiftKey ? 10 : 1));
  }, { passive: false });
  film.addEventListener("keydown", (event) => {
    const steps = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, PageDown: 10, PageUp: -10 }[event.key];
    const zooms = { "+": 1, "=": 1, "-": -1 }[event.key];
    if (event.ctrlKey || event.metaKey || !(steps || zooms)) return;
    event.preventDefault();
    if (steps) step(pane, steps);
    else zoom(pane, zooms);
  });
  pane.figure.addEventListener("click", ({ target: { dataset } }) => {
    if (dataset.step) step(pane, Number(dataset.step));
    if (dataset.zoom) zoom(pane, Number(dataset.zoom));
    if ("keyImage" in dataset && pane.frame) {
      const look = [...new URLSearchParams(pane.query), ["window", `${byID("level").value},${byID("window").value}`], ...(loose ? [["line", text(...loose)]] : [])];
      document.dispatchEvent(new CustomEvent("keyimage", { detail: look }));
    }
  });
}

function open() {
  const spot = shownSpot();
  reader.showModal();
  if (spot?.dataset.at) [at, pan, tilts] = [spot.dataset.at.split(",").map(Number), undefined, lengthsOf(spot).flatMap(({ ends }) => (ends ? [ends] : []))];
  else if (!at) pan = "0.5,0.5";
  if (!panes[0].frame) byID("reader-source").textContent = "Opening the scan…";
  loose = undefined;
  loadAll();
  refresh();
}

if (reader) {
  panes.forEach(listen);
  document.addEventListener("click", ({ target }) => target.closest("[data-reads]") && open());
  byID("reader-overview").addEventListener("pointerdown", (event) => {
    const box = event.currentTarget.getBoundingClientRect();
    const follow = (now) => {
      [pan, tilts] = [`${((now.clientX - box.x) / box.width).toFixed(4)},${((now.clientY - box.y) / box.height).toFixed(4)}`, []];
      loadAll();
    };
    follow(event);
    drag(event, follow);
  });
  byID("tools").addEventListener("click", ({ target }) => {
    tool = reader.dataset.tool = target.value || tool;
    for (const button of byID("tools").children) button.ariaPressed = button.value === tool;
    refresh();
  });
  reader.querySelector("header").addEventListener("input", () => panes.forEach(paint));
  byID("reader-use")?.addEventListener("submit", (event) => {
    event.preventDefault();
    measured(byID("reader-quantity").value, loose);
    loose = undefined;
    refresh();
  });
}
