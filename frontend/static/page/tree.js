import { byId, make } from "./dom.js";

/** @import { Member } from "./lock.js" */

/** @typedef {{x: number, y: number}} Place */

/**
 * @typedef {object} Shape The drawing of one member.
 * @property {SVGElement} group Holds the circle and the member's id.
 * @property {SVGElement} circle
 * @property {SVGElement} edge The arrow to its parent.
 * @property {Place} at Where it is now.
 * @property {Place} goal Where it is moving to.
 * @property {number} parent The id that its Last pointer names, or 0.
 */

// These lengths are in pixels.
const margin = 16;
const columnWidthMax = 90;
const rowHeightMax = 85;
const radiusMin = 5;
const radiusMax = 19;
const arrowClearance = 3;

/** In this many milliseconds, a shape covers all but 1/e of the way to its goal. */
const easingTime = 90;
/** A longer gap between frames counts as this many milliseconds, so that nothing jumps after a pause. */
const frameTimeMax = 50;

const svg = byId("tree", SVGSVGElement);
/** @type {Map<number, Shape>} */
const shapes = new Map();
let radius = radiusMax;
let animating = false;
let lastFrameTime = 0;

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 */
function makeSVG(tag, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return element;
}

/**
 * @param {Member} member
 * @param {Set<number>} own
 */
function classOf({ id, view }, own) {
  const classes = ["peer"];
  if (own.has(id)) classes.push("own");
  if (!view) classes.push("unknown");
  if (view?.inside) classes.push("inside");
  if (view?.waiting) classes.push("waiting");
  if (view?.token) classes.push("token");
  return classes.join(" ");
}

/**
 * Gives each leaf a column and each generation a row. While messages are on their way
 * the pointers may form several trees, and views of different ages even a ring.
 * @param {Member[]} members
 */
function arrange(members) {
  /** @type {Map<number, Place>} */
  const cells = new Map();
  let columns = 0;
  let rows = 1;

  /**
   * Places a member above the middle of its children, and returns its column.
   * @param {number} id
   * @param {number} row
   * @returns {number}
   */
  function placeSubtree(id, row) {
    const cell = { x: 0, y: row };
    cells.set(id, cell);
    rows = Math.max(rows, row + 1);
    const children = members.filter((member) => member.view?.last === id && !cells.has(member.id));
    if (children.length === 0) {
      cell.x = columns;
      columns++;
    } else {
      const childColumns = children.map((child) => placeSubtree(child.id, row + 1));
      cell.x = (Math.min(...childColumns) + Math.max(...childColumns)) / 2;
    }
    return cell.x;
  }

  // Whatever no root leads to is part of a ring.
  const roots = members.filter(({ view }) => !members.some(({ id }) => id === view?.last));
  for (const { id } of [...roots, ...members]) {
    if (!cells.has(id)) placeSubtree(id, 0);
  }
  return { cells, columns, rows };
}

/**
 * Draws the tree of Last pointers.
 * @param {Member[]} members
 * @param {Set<number>} own The ids of this tab's peers.
 */
export function showTree(members, own) {
  const { cells, columns, rows } = arrange(members);
  const { width, height } = svg.getBoundingClientRect();
  const columnWidth = Math.min((width - margin) / columns, columnWidthMax);
  const rowHeight = Math.min((height - margin) / rows, rowHeightMax);
  radius = Math.max(radiusMin, Math.min(radiusMax, columnWidth * 0.45, rowHeight * 0.33));

  for (const [id, { group, edge }] of shapes) {
    if (cells.has(id)) continue;
    group.remove();
    edge.remove();
    shapes.delete(id);
  }
  for (const member of members) {
    const cell = cells.get(member.id) ?? { x: 0, y: 0 };
    const goal = {
      x: width / 2 + (cell.x - (columns - 1) / 2) * columnWidth,
      y: height / 2 + (cell.y - (rows - 1) / 2) * rowHeight,
    };
    const shape = shapes.get(member.id) ?? addShape(member.id, goal);
    shape.goal = goal;
    shape.parent = member.view?.last ?? 0;
    shape.group.setAttribute("class", classOf(member, own));
    shape.group.setAttribute("font-size", String(radius * (member.id < 100 ? 0.8 : 0.6)));
    shape.circle.setAttribute("r", String(radius));
  }
  if (!animating) requestAnimationFrame(drawFrame);
  animating = true;
}

/**
 * @param {number} id
 * @param {Place} goal
 * @returns {Shape}
 */
function addShape(id, goal) {
  const circle = makeSVG("circle");
  const group = makeSVG("g", circle, makeSVG("text", String(id)));
  const edge = makeSVG("line");
  byId("nodes", SVGElement).append(group);
  byId("edges", SVGElement).append(edge);
  const shape = { group, circle, edge, at: { ...goal }, goal, parent: 0 };
  shapes.set(id, shape);
  return shape;
}

/**
 * Moves every shape a part of the way to its goal.
 * @param {number} now
 */
function drawFrame(now) {
  const elapsed = Math.min(now - lastFrameTime, frameTimeMax);
  lastFrameTime = now;
  const part = matchMedia("(prefers-reduced-motion)").matches ? 1 : 1 - Math.exp(-elapsed / easingTime);

  animating = false;
  for (const { group, at, goal } of shapes.values()) {
    at.x += (goal.x - at.x) * part;
    at.y += (goal.y - at.y) * part;
    group.setAttribute("transform", `translate(${at.x} ${at.y})`);
    if (Math.hypot(goal.x - at.x, goal.y - at.y) > 0.2) animating = true;
  }
  for (const shape of shapes.values()) drawEdge(shape);
  if (animating) requestAnimationFrame(drawFrame);
}

/**
 * Ends the arrow just short of the parent's circle. It is hidden at a root, and while the two circles overlap.
 * @param {Shape} shape
 */
function drawEdge({ edge, at, parent }) {
  const to = shapes.get(parent)?.at ?? at;
  const dx = to.x - at.x;
  const dy = to.y - at.y;
  const partCut = Math.min((radius + arrowClearance) / Math.hypot(dx, dy), 0.5);
  edge.setAttribute("x1", String(at.x));
  edge.setAttribute("y1", String(at.y));
  edge.setAttribute("x2", String(to.x - dx * partCut));
  edge.setAttribute("y2", String(to.y - dy * partCut));
  edge.setAttribute("visibility", partCut < 0.5 ? "visible" : "hidden");
}

/**
 * Lists the queue, by following the Next pointers from the token. Waiters whose requests are still climbing come last.
 * @param {Member[]} members
 * @param {Set<number>} own The ids of this tab's peers.
 */
export function showQueue(members, own) {
  const holders = members.filter(({ view }) => view?.token);
  const waiters = members.filter(({ view }) => view?.waiting);
  const unqueued = waiters.filter(({ id }) => !members.some(({ view }) => view?.next === id));

  /** @type {Set<Member>} */
  const queue = new Set();
  for (const head of [...holders, ...unqueued]) {
    /** @type {Member | undefined} */
    let member = head;
    while (member && !queue.has(member)) {
      queue.add(member);
      /** @type {number | undefined} */
      const next = member.view?.next;
      member = members.find(({ id }) => id === next);
    }
  }
  const items = [...queue].map((member) => make("li", "", make("span", classOf(member, own), String(member.id))));
  byId("queue").replaceChildren(...items);
}
