import { byId, make } from "./dom.js";

/** @import { Member } from "./lock.js" */

/** @typedef {{x: number, y: number}} Place */
/** @typedef {{group: SVGElement, circle: SVGElement, edge: SVGElement, at: Place, goal: Place, parent: number}} Shape */

const svg = byId("tree", SVGSVGElement);
/** @type {Map<number, Shape>} */
const shapes = new Map();
let [radius, frame, drawn] = [18, 0, 0];

/**
 * @param {string} tag
 * @param {...(Node | string)} children
 */
function draw(tag, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  element.append(...children);
  return element;
}

/**
 * @param {Member} member
 * @param {Set<number>} own
 */
function classOf({ id, view }, own) {
  const { inside, waiting, token } = view ?? {};
  const marks = Object.entries({ peer: true, own: own.has(id), unknown: !view, inside, waiting, token });
  return marks.flatMap(([mark, has]) => (has ? mark : [])).join(" ");
}

/**
 * Gives each leaf a column and each generation a row. While messages are on their way
 * the pointers may form several trees, and views of different ages even a ring.
 * @param {Member[]} members
 */
function arrange(members) {
  /** @type {Map<number, Place>} */
  const places = new Map();
  let columns = 0;
  /** @type {(id: number, y: number) => number} */
  const place = (id, y) => {
    const at = { x: 0, y };
    places.set(id, at);
    const below = members.filter((m) => m.view?.last === id && !places.has(m.id)).map((child) => place(child.id, y + 1));
    at.x = below.length ? (Math.min(...below) + Math.max(...below)) / 2 : columns++;
    return at.x;
  };
  const roots = members.filter(({ view }) => !members.some(({ id }) => id === view?.last));
  for (const { id } of [...roots, ...members]) if (!places.has(id)) place(id, 0);
  return { places, columns, rows: 1 + Math.max(0, ...[...places.values()].map(({ y }) => y)) };
}

/**
 * @param {Member[]} members
 * @param {Set<number>} own
 */
export function showTree(members, own) {
  const { places, columns, rows } = arrange(members);
  const { width, height } = svg.getBoundingClientRect();
  const [across, down] = [Math.min((width - 16) / columns, 90), Math.min((height - 16) / rows, 85)];
  radius = Math.max(5, Math.min(19, across * 0.45, down * 0.33));
  for (const [id, { group, edge }] of shapes) {
    if (places.has(id)) continue;
    group.remove();
    edge.remove();
    shapes.delete(id);
  }
  for (const member of members) {
    const { x = 0, y = 0 } = places.get(member.id) ?? {};
    const goal = { x: width / 2 + (x - (columns - 1) / 2) * across, y: height / 2 + (y - (rows - 1) / 2) * down };
    const shape = shapes.get(member.id) ?? add(member.id, goal);
    Object.assign(shape, { goal, parent: member.view?.last ?? 0 });
    shape.group.setAttribute("class", classOf(member, own));
    shape.group.setAttribute("font-size", String(radius * (member.id < 100 ? 0.8 : 0.6)));
    shape.circle.setAttribute("r", String(radius));
  }
  if (!frame) frame = requestAnimationFrame(move);
}

/**
 * @param {number} id
 * @param {Place} goal
 */
function add(id, goal) {
  const circle = draw("circle");
  const shape = {
    group: draw("g", circle, draw("text", String(id))),
    circle,
    edge: draw("line"),
    at: { ...goal },
    goal,
    parent: 0,
  };
  byId("nodes", SVGElement).append(shape.group);
  byId("edges", SVGElement).append(shape.edge);
  shapes.set(id, shape);
  return shape;
}

/** @param {number} now */
function move(now) {
  const pull = matchMedia("(prefers-reduced-motion)").matches ? 1 : 1 - Math.exp(-Math.min(now - drawn, 50) / 90);
  let moving = false;
  for (const { group, at, goal } of shapes.values()) {
    at.x += (goal.x - at.x) * pull;
    at.y += (goal.y - at.y) * pull;
    moving ||= Math.hypot(goal.x - at.x, goal.y - at.y) > 0.2;
    group.setAttribute("transform", `translate(${at.x} ${at.y})`);
  }
  for (const { edge, at, parent } of shapes.values()) {
    const to = shapes.get(parent)?.at ?? at;
    const [dx, dy] = [to.x - at.x, to.y - at.y];
    const gap = Math.min((radius + 3) / Math.hypot(dx, dy), 0.5);
    const ends = { x1: at.x, y1: at.y, x2: to.x - dx * gap, y2: to.y - dy * gap, visibility: gap < 0.5 ? "visible" : "hidden" };
    for (const [name, value] of Object.entries(ends)) edge.setAttribute(name, String(value));
  }
  [drawn, frame] = [now, moving ? requestAnimationFrame(move) : 0];
}

/**
 * Follows the Next pointers from the token. Waiters whose requests are still climbing come last.
 * @param {Member[]} members
 * @param {Set<number>} own
 */
export function showQueue(members, own) {
  /** @type {Set<Member>} */
  const queue = new Set();
  const waiters = members.filter(({ view }) => view?.waiting);
  const heads = waiters.filter(({ id }) => !members.some(({ view }) => view?.next === id));
  for (const head of [...members.filter(({ view }) => view?.token), ...heads]) {
    /** @type {Member | undefined} */
    let member = head;
    while (member && !queue.has(member)) {
      queue.add(member);
      /** @type {number | undefined} */
      const next = member.view?.next;
      member = members.find(({ id }) => id === next);
    }
  }
  byId("queue").replaceChildren(
    ...[...queue].map((member) => make("li", "", make("span", classOf(member, own), String(member.id)))),
  );
}
