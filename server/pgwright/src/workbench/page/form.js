// Makes a form from a tool's JSON Schema, and reads the arguments back from it.

import { h, sentence } from "./dom.js";

const LONG_TEXTS = new Set(["sql", "query", "statements"]);

/** `values` holds the text of each field, and follows what is typed. */
export function fields(schema, values) {
  const shown = Object.entries(schema.properties).filter(
    ([name, property]) => name !== "connection" && !property.description?.startsWith("Alias of "),
  );
  const field = ([name, property]) => {
    const [id, required] = [`field-${name}`, schema.required?.includes(name)];
    const described = property.description && { "aria-describedby": `${id}-doc` };
    const input = control(name, property, { id, required, ...described });
    input.value = values.get(name) ?? "";
    input.addEventListener("input", () => values.set(name, input.value));
    return h(
      input.tagName === "TEXTAREA" ? "div.field.wide" : "div.field",
      h("label", { for: id }, name, h("span", typeName(property), required && ", required")),
      input,
      described && h("p", { id: `${id}-doc` }, sentence(property.description)),
    );
  };
  return h("div.fields", shown.map(field));
}

function control(name, property, attributes) {
  const preset = typeof property.default === "string" ? property.default : JSON.stringify(property.default);
  const choices = property.enum ?? (property.type === "boolean" && ["true", "false"]);
  if (choices) {
    const unset = h("option", { value: "" }, preset ? `${preset} (default)` : attributes.required ? "Choose…" : "(default)");
    return h("select", attributes, unset, choices.map((choice) => h("option", { value: choice }, choice)));
  }
  const placeholder = preset ?? { array: "[…]", object: "{…}" }[property.type] ?? { date: "YYYY-MM-DD" }[property.format];
  const tag = LONG_TEXTS.has(name) || property.type === "object" ? "textarea" : "input";
  return h(tag, { ...attributes, placeholder, spellcheck: "false", autocomplete: "off" });
}

function typeName({ type, format, minimum, maximum }) {
  const name = format ?? { string: "text", array: "list" }[type] ?? type ?? "any";
  return minimum != null && maximum != null ? `${name}, ${minimum} to ${maximum}` : name;
}

/** The arguments as JSON text. A field that is empty is left out, and the engine checks the rest. */
export function argumentsJson(schema, values) {
  const given = [...values].filter(([name, text]) => text !== "" && Object.hasOwn(schema.properties, name));
  const member = ([name, text]) => {
    const isLiteral = schema.properties[name].type !== "string" && isJson(text);
    return `${JSON.stringify(name)}:${isLiteral ? text : JSON.stringify(text)}`;
  };
  return `{${given.map(member).join(",")}}`;
}

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
