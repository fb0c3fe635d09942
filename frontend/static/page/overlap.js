import { byId } from "./dom.js";
import { count, plural } from "./format.js";

/**
 * Returns the area that two circles share, with their centres d apart.
 * @param {number} a
 * @param {number} b
 * @param {number} d
 */
function lens(a, b, d) {
  /** @type {(near: number, far: number) => number} */
  const segment = (near, far) => {
    const angle = 2 * Math.acos(Math.min(Math.max((d * d + near * near - far * far) / (2 * d * near), -1), 1));
    return (near * near * (angle - Math.sin(angle))) / 2;
  };
  return segment(a, b) + segment(b, a);
}

/**
 * Draws the two sets so that all three areas are true to their counts.
 * @param {import("../setmeet.js").Stats} stats
 */
export function showOverlap({ mine, theirs, common, exact, error_chance: chance, keyless_rows: keyless }) {
  const a = Math.sqrt(mine / Math.PI);
  const b = Math.sqrt(theirs / Math.PI);
  // Bisection finds the distance between the centres at which the circles share the right area.
  let near = Math.abs(a - b);
  let apart = a + b;
  for (let i = 0; i < 50 && common > 0; i++) {
    const middle = (near + apart) / 2;
    if (lens(a, b, middle) > common) near = middle;
    else apart = middle;
  }
  if (common === 0) apart *= 1.04;
  const left = Math.min(-a, apart - b);
  const right = Math.max(a, apart + b);
  const scale = Math.min(390 / (right - left), 97 / Math.max(a, b), 97 * Math.sqrt(Math.PI));
  const circles = { "venn-mine": [0, a], "venn-edge": [0, a], "venn-theirs": [apart, b], "venn-both": [apart, common && b] };
  for (const [id, [x, radius]] of Object.entries(circles)) {
    byId(id, SVGCircleElement).setAttribute("cx", String(200 + scale * (Number(x) - (left + right) / 2)));
    byId(id, SVGCircleElement).setAttribute("r", String(radius && Math.max(scale * radius, 1.5)));
  }

  byId("headline").textContent = common ? `${exact ? "" : "At most "}${plural(common, "key")} in common` : "No key in common";
  byId("proof").textContent = exact
    ? `Exact, of your ${count(mine)} and their ${count(theirs)}.`
    : `Not proven: the chance that this counts a key too many is ${chance < 1e-15 ? "next to none" : `about ${chance.toPrecision(1)}`}.`;
  if (keyless > 0)
    byId("proof").append(` Your table also has ${plural(keyless, "row")} with an empty key, which matches nothing.`);
  byId("only-mine").textContent = count(mine - common);
  byId("common").textContent = count(common);
  byId("only-theirs").textContent = count(theirs - common);
  byId("overlap-card").hidden = false;
}
