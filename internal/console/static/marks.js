// What the reader draws over a frame. Its SVG is measured in millimetres from the frame's centre.

import { along, distance, minus, project } from "./space.js";

// As in the PDF, a caliper is drawn if both its ends lie within this many millimetres of the frame.
const IN_PLANE = 0.5;

function shape(name, attributes, content = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = content;
  return element;
}

const label = (frame, x, y, words, more = {}) => shape("text", { x, y, "font-size": frame.width / 32, "stroke-width": frame.width / 200, ...more }, words);

// bearings are the directions, the scale, and the place that the three panes share.
export function bearings(frame, at) {
  const edge = frame.width * 0.48;
  const bar = frame.width < 30 ? 2 : frame.width < 200 ? 10 : 50;
  const [left, right, top, bottom] = frame.edges;
  const [x, y] = project(frame, at);
  const [gap, arm] = [frame.width / 50, frame.width / 40];
  return [
    label(frame, -edge, 0, left), label(frame, edge, 0, right, { "text-anchor": "end" }),
    label(frame, 0, -edge * 0.93, top, { "text-anchor": "middle" }), label(frame, 0, edge, bottom, { "text-anchor": "middle" }),
    shape("path", { class: "scale", d: `M${-edge} ${edge}h${bar}` }), label(frame, -edge, edge * 0.96, `${bar} mm`),
    shape("path", { class: "cross", d: `M${x - gap} ${y}h${-arm}M${x + gap} ${y}h${arm}M${x} ${y - gap}v${-arm}M${x} ${y + gap}v${arm}` }),
  ];
}

export const holds = (frame, ends) => ends.every((end) => Math.abs(project(frame, end)[2]) <= IN_PLANE);

export function caliper(frame, { ends, name = "" }, nth) {
  const [[x1, y1], [x2, y2]] = ends.map((end) => project(frame, end));
  const size = frame.width / 120;
  // Level lines are labelled at each end in turn, since a ridge's widths lie close together.
  const [x, y, anchor] = Math.abs(x2 - x1) <= Math.abs(y2 - y1) ? [(x1 + x2) / 2 + size * 2, (y1 + y2 * 2) / 3, "start"]
    : nth % 2 ? [Math.min(x1, x2) - size * 2, (y1 + y2) / 2, "end"] : [Math.max(x1, x2) + size * 2, (y1 + y2) / 2, "start"];
  const group = shape("g", { class: name ? "caliper" : "caliper loose", "data-name": name });
  group.append(
    shape("path", { d: `M${x1} ${y1}L${x2} ${y2}` }), shape("circle", { cx: x1, cy: y1, r: size }), shape("circle", { cx: x2, cy: y2, r: size }),
    label(frame, x, y + size, `${distance(...ends).toFixed(1)} mm`, { "text-anchor": anchor }));
  return group;
}

// stretches returns the parts of the canals' lines that a frame crosses or runs along, each with a point to drag.
export function stretches(frame, canals) {
  return Object.values(canals ?? {}).flatMap((line) => line.flatMap((to, i) => {
    const from = line[Math.max(i - 1, 0)];
    const [a, b] = [project(frame, from.at_mm), project(frame, to.at_mm)];
    if (Math.max(Math.abs(b[0]), Math.abs(b[1])) > frame.width / 2 + to.radius_mm) return [];
    const steepness = Math.abs(b[2] - a[2]) / distance(a, b);
    const found = { a, b, steepness, radius: to.radius_mm, seen: from.seen && to.seen };
    if (line.length === 1 && Math.abs(b[2]) < to.radius_mm) return [{ ...found, steepness: 1, at: to.at_mm }];
    if (steepness > 0.35 && a[2] <= 0 !== b[2] <= 0) return [{ ...found, at: along(from.at_mm, minus(to.at_mm, from.at_mm), a[2] / (a[2] - b[2])) }];
    return steepness <= 0.35 && Math.abs(b[2]) < to.radius_mm ? [{ ...found, steepness: 0, at: to.at_mm }] : [];
  }));
}

export function canal(frame, { a, b, steepness, radius, seen, at }) {
  const kind = seen ? "canal" : "canal unseen-canal";
  if (!steepness) return shape("path", { class: kind, d: `M${a[0]} ${a[1]}L${b[0]} ${b[1]}` });
  const [x, y] = project(frame, at);
  const turn = (Math.atan2(b[1] - a[1], b[0] - a[0]) * 180) / Math.PI;
  return shape("ellipse", { class: kind, rx: radius / steepness, ry: radius, transform: `translate(${x} ${y}) rotate(${turn})` });
}
