// Points and directions of the patient, as [x, y, z] in millimetres.

export const minus = (a, b) => a.map((value, i) => value - b[i]);
export const along = (from, direction, distance) => from.map((value, i) => value + direction[i] * distance);
export const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
export const distance = (a, b) => Math.hypot(...minus(a, b));
export const text = (...points) => points.flat().map((mm) => mm.toFixed(2)).join(",");

export const normalOf = ({ right: a, up: b }) => [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];

// project gives the millimetres by which a point lies to the right of a frame's centre, below it, and behind it.
export function project(frame, point) {
  const way = minus(point, frame.centre);
  return [dot(way, frame.right), -dot(way, frame.up), dot(way, normalOf(frame))];
}

export const place = (frame, x, y) => along(along(frame.centre, frame.right, x), frame.up, -y);
