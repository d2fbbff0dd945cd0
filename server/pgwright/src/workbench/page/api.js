// Talks to pgwright. Every address is relative, and so carries the token of the page's own.

import { ask } from "./ask.js";

async function send(path, body, signal) {
  const posted = body && { method: "POST", headers: { "content-type": "application/json" }, body };
  const response = await fetch(`api/${path}`, { ...posted, signal });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const get = async (path) => (await send(path)).json();

export const post = async (path, body, signal) => (await send(path, JSON.stringify(body), signal)).json();

export const chosenConnection = () => document.getElementById("connection").value;

/** Calls a tool. The arguments are JSON text, so that no number passes through a float. */
export async function call(tool, argumentsJson, { signal, onProgress } = {}) {
  const head = JSON.stringify({ tool, connection: chosenConnection() }).slice(0, -1);
  const response = await send("call", `${head},"arguments":${argumentsJson}}`, signal);
  const ended = new AbortController();
  try {
    for await (const { progress, question, reply } of events(response)) {
      if (progress) onProgress?.(progress);
      if (question) {
        ask(question.text, ended.signal).then((accepted) => post("answer", { id: question.id, accepted }));
      }
      if (reply) return reply;
    }
    throw new Error("pgwright stopped before it answered");
  } finally {
    ended.abort();
  }
}

/** The JSON result of a tool that the page itself relies on. */
export async function lookUp(tool, given, signal) {
  const reply = await call(tool, JSON.stringify({ ...given, response_format: "json" }), { signal });
  if (reply.error) throw new Error([reply.error.message, reply.error.hint].filter(Boolean).join(". "));
  return JSON.parse(reply.text);
}

/** The rows of a JSON result, as objects. */
export const records = (table) =>
  (table?.rows ?? []).map((row) => Object.fromEntries(table.columns.map((name, at) => [name, row[at]])));

/** Runs work of which only the latest counts: starting it again aborts the earlier run. */
export function latest(work, onError) {
  let running;
  return async (...given) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      await work(signal, ...given);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  };
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
