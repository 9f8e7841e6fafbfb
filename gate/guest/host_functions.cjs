// Defines a script's host functions. Each call goes to the script's caller, through the gate.
// The JSON is that of python/importgate/_plain_data.py.
"use strict";

const net = require("node:net");

const ADDRESS = "/dev/shm/.importgate-functions";
const MOST_BYTES = 16 << 20;
const MOST_DEPTH = 64;
const MOST_AT_ONCE = 16;
const TAGS = ["$bytes", "$dict", "$float"];
const FLOATS = { nan: NaN, inf: Infinity, "-inf": -Infinity };
const ERRORS = { Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError };
const { parse, stringify } = JSON;

function encodeArguments(args) {
  let room = MOST_BYTES;
  const spend = (text) => {
    room -= text.length + 1;
    if (room < 0) throw new RangeError(`it is larger than ${MOST_BYTES >> 20} MiB as JSON`);
    return text;
  };
  const list = (items, depth) => `[${Array.from(items, (item) => encode(item, depth + 1))}]`;
  const pairs = (entries, depth) => `{"$dict":[${entries.map((pair) => list(pair, depth))}]}`;

  function encode(value, depth) {
    if (value === undefined || value === null) return spend("null");
    if (typeof value === "bigint") return spend(String(value));
    if (typeof value === "number" && !Number.isFinite(value)) {
      return spend(`{"$float":"${Number.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf"}"}`);
    }
    if (["string", "number", "boolean"].includes(typeof value)) return spend(stringify(value));
    if (value instanceof Uint8Array) {
      return spend(`{"$bytes":"${Buffer.from(value).toString("base64")}"}`);
    }
    spend("");
    if (depth >= MOST_DEPTH) {
      throw new RangeError(`it is nested more than ${MOST_DEPTH} deep, or holds itself`);
    }
    if (Array.isArray(value)) return list(value, depth);
    if (value instanceof Map) return pairs([...value], depth);
    if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
      throw new TypeError(`a ${value.constructor?.name ?? typeof value} is not plain data`);
    }
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    if (entries.length === 1 && TAGS.includes(entries[0][0])) return pairs(entries, depth);
    return `{${entries.map(([key, item]) => `${encode(key, 0)}:${encode(item, depth + 1)}`)}}`;
  }

  return `{"args":${list(args, -1)},"kwargs":{}}`;
}

function untag(key, value) {
  if (value === null || typeof value !== "object" || Object.keys(value).length !== 1) return value;
  if (Object.hasOwn(value, "$bytes")) return Buffer.from(value.$bytes, "base64");
  if (Object.hasOwn(value, "$float")) return FLOATS[value.$float];
  if (!Object.hasOwn(value, "$dict")) return value;
  const hasTextKeys = value.$dict.every(([name]) => typeof name === "string");
  return hasTextKeys ? Object.fromEntries(value.$dict) : new Map(value.$dict);
}

// The supervisor takes no more at once, and a full backlog would fail the connection.
const waiting = [];
let running = 0;

async function exchange(call) {
  if (++running > MOST_AT_ONCE) await new Promise((resolve) => waiting.push(resolve));
  try {
    const pieces = [];
    for await (const piece of net.connect(ADDRESS).end(call)) pieces.push(piece);
    return Buffer.concat(pieces).toString();
  } finally {
    --running;
    waiting.shift()?.();
  }
}

exports.define = function define(name) {
  async function stub(...args) {
    let text;
    try {
      text = encodeArguments(args);
    } catch (error) {
      error.message = `an argument of ${name}() cannot be sent, as ${error.message}`;
      throw error;
    }
    const answer = parse(await exchange(`${name}\n${text}`), untag);
    if (!Object.hasOwn(answer, "error")) return answer.value;
    const { type, message } = answer.error;
    const error = new (Object.hasOwn(ERRORS, type) ? ERRORS[type] : Error)(message);
    Object.defineProperty(error, "name", { value: type, configurable: true, writable: true });
    Error.captureStackTrace(error, stub);
    throw error;
  }
  Object.defineProperty(stub, "name", { value: name });
  Object.defineProperty(globalThis, name, { value: stub, configurable: true, writable: true });
};
