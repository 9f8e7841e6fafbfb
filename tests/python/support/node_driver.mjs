// Lets node_gate.py use the npm package: a JSON object a line, in and out.
import { createInterface } from "node:readline";

import { Gate } from "../../../javascript/dist/index.js";

const timers = new Map();
const { setTimeout: start, clearTimeout: clear } = globalThis;
globalThis.setTimeout = (callback, delay) => {
  const timer = start(callback, delay);
  timers.set(timer, { callback, delay });
  return timer;
};
globalThis.clearTimeout = (timer) => void (timers.delete(timer), clear(timer));

const objects = [
  {
    gate: (options) => new Gate(options),
    skip(seconds) {
      for (const { callback, delay } of timers.values()) if (delay <= seconds * 1000) callback();
    },
    freeze() {
      const now = performance.now();
      Object.defineProperty(performance, "now", { value: () => now, configurable: true });
    },
  },
];

function decode(line, callbacks) {
  return JSON.parse(line, (_key, value) => {
    if (value?.$bytes !== undefined) return Buffer.from(value.$bytes, "base64");
    if (value?.$callback === undefined) return value;
    return (...args) => void callbacks.push([value.$callback, args]);
  });
}

function encode(value) {
  if (value instanceof Uint8Array) return { $bytes: Buffer.from(value).toString("base64") };
  return value?.close ? { $object: objects.push(value) - 1, id: value.id } : (value ?? null);
}

createInterface(process.stdin).on("line", async (line) => {
  const callbacks = [];
  const { id, target, method, args } = decode(line, callbacks);
  try {
    console.log(
      JSON.stringify({ id, value: encode(await objects[target][method](...args)), callbacks }),
    );
  } catch (error) {
    const { name, message, refusal = null } = error;
    console.log(JSON.stringify({ id, error: { name, message, refusal } }));
  }
});
