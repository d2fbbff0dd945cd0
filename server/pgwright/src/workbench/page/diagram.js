// Draws a table between the tables that refer to it, on the left, and those that it refers to.

import { abridged, address, h, svg } from "./dom.js";
import { unquoted } from "./neighbours.js";

const [WIDTH, MARGIN, GAP] = [920, 22, 14];
const [SIDE, CENTRE, CAP, LINE] = [224, 276, 30, 22];
/** The width of a character of the diagram's font. */
const CHARACTER = 7.3;
const [MAX_NEIGHBOURS, MAX_COLUMNS] = [8, 14];

/**
 * `columns` are `{ name, type, isMasked }`. A link is `{ table, target, own, theirs, inferred }`: the
 * neighbour's label and its whole name, and the columns at the link's two ends.
 */
export function diagram(name, columns, children, parents) {
  const sides = [children, parents].map((links) => Map.groupBy(links, (link) => link.table));
  const joined = new Set([...children, ...parents].map((link) => unquoted(link.own[0])));
  const kept = new Set(columns.toSorted((a, b) => joined.has(b.name) - joined.has(a.name)).slice(0, MAX_COLUMNS));
  const shown = columns.filter((column) => kept.has(column));
  const lines = shown.map(({ name, type, isMasked }) => (isMasked ? [name, "masked", "masked"] : [name, brief(type), "faint"]));
  if (shown.length < columns.length) lines.push(["", `and ${columns.length - shown.length} more`, "faint"]);

  const stacks = sides.map((side) => [...side].slice(0, MAX_NEIGHBOURS));
  const stackHeight = (stack) => stack.reduce((sum, [, links]) => sum + boxHeight(links.length) + GAP, -GAP);
  const height = Math.max(boxHeight(lines.length), ...stacks.map(stackHeight)) + 2 * MARGIN + GAP;
  const [left, top] = [(WIDTH - CENTRE) / 2, (height - boxHeight(lines.length)) / 2];
  const rowOf = (link) => shown.findIndex((column) => column.name === unquoted(link.own[0]));
  const levelOf = (link) => (rowOf(link) < 0 ? top + CAP / 2 : lineAt(top, rowOf(link)));

  const neighbours = stacks.map((stack, isRight) => {
    const x = isRight ? WIDTH - MARGIN - SIDE : MARGIN;
    let y = (height - stackHeight(stack)) / 2;
    const drawn = stack.toSorted(([, a], [, b]) => levelOf(a[0]) - levelOf(b[0])).map(([table, links]) => {
      const curves = links.map((link, at) =>
        isRight ? curve(left + CENTRE, levelOf(link), x, lineAt(y, at), link) : curve(x + SIDE, lineAt(y, at), left, levelOf(link), link),
      );
      const keys = links.map((link) => [link.theirs.join(", "), link.inferred ? "inferred" : "", "faint"]);
      const neighbour = svg("a", { href: address("schema", links[0].target), "aria-label": table }, box(x, y, SIDE, table, keys));
      y += boxHeight(links.length) + GAP;
      return [curves, neighbour];
    });
    const more = sides[isRight].size - stack.length;
    return [drawn, more > 0 && svg("text.faint", { x: x + SIDE / 2, y, "text-anchor": "middle" }, `and ${more} more`)];
  });
  // What is drawn stays in the middle when one side is empty.
  const shift = ((stacks[1].length > 0) - (stacks[0].length > 0)) * ((left - MARGIN) / 2);
  const label = { viewBox: `${shift} 0 ${WIDTH} ${height}`, role: "group", "aria-label": `${name} and its neighbours` };
  return h("div.diagram", svg("svg", label, neighbours, svg("g.centre", box(left, top, CENTRE, name, lines))));
}

const brief = (type) => type.replace(" without time zone", "").replace(" with time zone", "tz").replace("character varying", "varchar");

const boxHeight = (lines) => CAP + lines * LINE + 8;

const lineAt = (top, index) => top + CAP + 4 + (index + 0.5) * LINE;

function box(x, y, width, title, lines) {
  const room = Math.floor((width - 24) / CHARACTER);
  const line = ([name, aside, tone], at) => [
    svg("text", { x: x + 12, y: lineAt(y, at) }, abridged(name, room - Math.min(aside.length, 9) - 1), svg("title", name)),
    svg(`text.${tone}`, { x: x + width - 12, y: lineAt(y, at), "text-anchor": "end" }, abridged(aside, Math.max(room - name.length - 1, 9))),
  ];
  return [
    svg("rect.box", { x, y, width, height: boxHeight(lines.length), rx: 8 }),
    svg("path.cap", { d: `M${x + 1} ${y + CAP}V${y + 8}q0-7 7-7H${x + width - 8}q7 0 7 7V${y + CAP}z` }),
    svg("text.name", { x: x + 12, y: y + CAP / 2 + 1 }, abridged(title, room), svg("title", title)),
    lines.map(line),
  ];
}

/** From a referring column to the one that it refers to. */
function curve(x1, y1, x2, y2, { inferred }) {
  const middle = (x1 + x2) / 2;
  return svg(
    inferred ? "g.link.inferred" : "g.link",
    svg("path.curve", { d: `M${x1} ${y1}C${middle} ${y1} ${middle - 10} ${y2} ${x2 - 10} ${y2}H${x2 - 1}` }),
    svg("path", { d: `M${x2 - 7} ${y2 - 4}l6 4-6 4` }),
  );
}
