// The list at the side of a view: a search field, and links that the arrow keys move through.

import { h, show } from "./dom.js";

export function picker(label, onSearch) {
  const input = h("input", { type: "search", placeholder: label, "aria-label": label, "aria-keyshortcuts": "/", input: () => onSearch(input.value.trim()) });
  const list = h("nav", { "aria-label": "Results" });
  let current;

  function keydown(event) {
    const stops = [input, ...list.querySelectorAll("a")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === input) {
      stops[1]?.click();
    }
  }

  /** Marks the link that is open. Tab stops only there, however long the list is. */
  function mark(href = current) {
    current = href;
    const links = [...list.querySelectorAll("a")];
    const open = links.find((link) => link.getAttribute("href") === href);
    for (const link of links) {
      link.ariaCurrent = link === open ? "page" : null;
      link.tabIndex = link === (open ?? links[0]) ? 0 : -1;
    }
  }

  function fill(...children) {
    show(list, children);
    mark();
  }

  return { element: h("div.side", { keydown }, input, list), searched: () => input.value.trim(), fill, mark };
}
