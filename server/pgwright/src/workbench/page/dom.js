// Builds elements. Text only ever becomes a text node, so nothing from the database is markup.

function fill(element, classes, parts) {
  element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return show(element, parts);
}

/** `h("p.muted", { title: "…", click: listener }, "text", child, [more])` */
export function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  return fill(document.createElement(tag), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".").filter(Boolean);
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

/** Replaces an element's children. Those that are false or null are left out. */
export function show(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child !== false && child != null));
  return element;
}

export const badge = (text, tone = "") => h(`span.badge.${tone}`, text);

/** A sentence of pgwright's, with what it puts between backticks set as code. */
export const sentence = (text) => text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? h("code.quoted", part) : part));

export const note = (text, tone = "") => h(`p.note.wrapped.${tone}`, sentence(text));

export const card = (head, ...body) => h("div.card", h("div.head", head), body);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** At most so many characters. Long names tend to differ at their ends, so the middle goes. */
export function abridged(text, most) {
  const tail = Math.floor(most / 3);
  return text.length > most ? `${text.slice(0, most - tail - 1)}…${text.slice(text.length - tail)}` : text;
}

/** A link to a view, or to one thing in it. */
export const address = (view, name) => `#${view}/${encodeURIComponent(name)}`;
