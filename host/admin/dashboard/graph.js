// Draws a delegation chain: its agents and the tools that each called, from left to right, or as an outline on a phone.
import { svg } from "./dom.js";
import { words } from "./format.js";
import { who } from "./people.js";

const [WIDTH, HEIGHT, ACROSS, DOWN, INDENT] = [168, 38, 62, 26, 46];
const LETTERS = 21;

/** More calls than this are only listed, unless they were stopped. */
const TOOLS_PER_AGENT = 6;

/** One node for each agent on a path, and one for each tool with each outcome. */
function tree(steps) {
  const root = { children: new Map() };
  const child = (parent, key, node) => {
    if (!parent.children.has(key)) parent.children.set(key, { children: new Map(), times: 0, verdict: "allow", ...node });
    return parent.children.get(key);
  };
  for (const step of steps) {
    const agent = [...step.delegated_by, step.agent].reduce((parent, name) => child(parent, `agent ${name}`, { name: who(name) }), root);
    const { verdict, reason, delegate } = step;
    if (verdict === "allow" && delegate) child(agent, `agent ${delegate}`, { name: delegate });
    else if (verdict !== "allow" || agent.children.size < TOOLS_PER_AGENT) {
      const name = delegate ?? step.tool;
      child(agent, `${verdict} ${reason} ${name}`, { name, verdict, reason, isTool: !delegate }).times += 1;
    }
  }
  return root;
}

function box({ name, x, y, isTool, verdict, reason, times }) {
  const text = times > 1 ? `${name} ×${times}` : name;
  return svg(
    `g.node.${isTool ? "tool" : "agent"}.${verdict}`,
    svg("title", text),
    svg("rect", { x, y, width: WIDTH, height: HEIGHT, rx: isTool ? 6 : HEIGHT / 2 }),
    svg("text", { x: x + WIDTH / 2, y: y + HEIGHT / 2 }, text.length > LETTERS ? `${text.slice(0, LETTERS - 1)}…` : text),
    reason && svg("text.reason", { x: x + WIDTH / 2, y: y + HEIGHT + 13 }, words(reason)),
  );
}

function arrow(from, to, isOutline) {
  const [x1, y1, x2, y2] = [from.x + WIDTH, from.y + HEIGHT / 2, to.x, to.y + HEIGHT / 2];
  const middle = (x1 + x2) / 2;
  const [tip, end] = to.verdict === "deny" ? [x2 - 17, `M${x2 - 14} ${y2 - 5}l10 10m0 -10l-10 10`] : [x2 - 2, `M${x2 - 8} ${y2 - 5}l6 5l-6 5`];
  const line = isOutline ? `M${from.x + HEIGHT / 2} ${from.y + HEIGHT}V${y2 - 8}q0 8 8 8H${tip}` : `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${tip} ${y2}`;
  return svg(`g.edge.${to.verdict}`, svg("path", { d: line }), svg("path.end", { d: end }));
}

export function graph(steps) {
  const isOutline = matchMedia("(width < 46rem)").matches;
  const shapes = [];
  let [rows, width, height] = [0, 0, 0];
  const place = (node, depth) => {
    Object.assign(node, { x: 2 + depth * (isOutline ? INDENT : WIDTH + ACROSS), y: 2 + rows * (HEIGHT + DOWN) });
    width = Math.max(width, node.x + WIDTH + 2);
    height = Math.max(height, node.y + HEIGHT + (node.reason ? DOWN - 4 : 2));
    if (isOutline || !node.children.size) rows += 1;
    for (const child of node.children.values()) {
      place(child, depth + 1);
      // Later arrows go underneath, since they share a stem with earlier ones.
      shapes.unshift(arrow(node, child, isOutline));
    }
    shapes.push(box(node));
  };
  tree(steps).children.forEach((first) => place(first, 0));
  return svg("svg.graph", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The chain; the table below has the same steps" }, shapes);
}
