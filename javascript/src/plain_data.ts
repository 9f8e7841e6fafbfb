// Plain data as JSON: all that crosses between a script and a host function.
// What JSON lacks becomes an object with one key, as in python/importgate/_plain_data.py.
import { hasLoneSurrogate } from "./arguments.js";
import { bytesOf } from "./request.js";

const MOST_BYTES = 16 << 20;
const MOST_DEPTH = 64;
const TAGS = ["$bytes", "$dict", "$float"];
// A pattern for a whole string would overflow the stack on one with many escapes.
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

class Writer {
  readonly pieces: string[] = [];
  #room = MOST_BYTES;

  // Counted as it goes: an array that holds another twice, 64 deep, is small here and endless as JSON.
  put(text: string): void {
    this.#room -= Buffer.byteLength(text);
    if (this.#room < 0) throw new RangeError(`it is larger than ${MOST_BYTES >> 20} MiB as JSON`);
    this.pieces.push(text);
  }

  write(value: unknown, depth: number): void {
    if (typeof value === "object" && value !== null) return this.#writeObject(value, depth);
    if (typeof value === "bigint") return this.put(value.toString());
    if (typeof value === "function" || typeof value === "symbol") {
      throw new TypeError(`a ${typeof value} is not plain data`);
    }
    if (typeof value === "string" && hasLoneSurrogate(value))
      throw new TypeError("a string holds a lone surrogate");
    // Past 2^53 a number is not exact, so it crosses as a float.
    if (typeof value === "number" && Number.isInteger(value) && !Number.isSafeInteger(value))
      return this.put(value.toExponential());
    if (typeof value !== "number" || Number.isFinite(value))
      return this.put(JSON.stringify(value ?? null));
    this.put(`{"$float":"${String(value).toLowerCase().replace("inity", "")}"}`);
  }

  #writeObject(value: object, depth: number): void {
    if (value instanceof Uint8Array)
      return this.put(`{"$bytes":"${bytesOf(value, "it").toString("base64")}"}`);
    if (depth >= MOST_DEPTH)
      throw new RangeError(`it is nested more than ${MOST_DEPTH} deep, or holds itself`);
    if (Array.isArray(value) || value instanceof Set) {
      return this.#writeEach("[", value, "]", (item) => this.write(item, depth + 1));
    }
    if ("toJSON" in value && typeof value.toJSON === "function")
      return this.write(value.toJSON(), depth + 1);
    const isMap = value instanceof Map;
    if (!isMap && ![Object.prototype, null].includes(Object.getPrototypeOf(value))) {
      throw new TypeError(`a ${value.constructor.name} is not plain data`);
    }
    const members: [unknown, unknown][] = isMap
      ? [...value]
      : Object.entries(value).filter(([, item]) => item !== undefined);
    if (isMap || (members.length === 1 && TAGS.includes(members[0]?.[0] as string))) {
      return this.#writeEach('{"$dict":[', members, "]}", (pair) => this.write(pair, depth));
    }
    this.#writeEach("{", members, "}", ([key, item]) => {
      this.write(key, depth);
      this.put(":");
      this.write(item, depth + 1);
    });
  }

  #writeEach<Item>(
    open: string,
    items: Iterable<Item>,
    close: string,
    write: (item: Item) => void,
  ): void {
    this.put(open);
    let separator = "";
    for (const item of items) {
      this.put(separator);
      write(item);
      separator = ",";
    }
    this.put(close);
  }
}

/** A JSON object with this one member. Throws a TypeError or a RangeError that says why not. */
export function encode(key: string, value: unknown): Buffer {
  const writer = new Writer();
  writer.put(`{"${key}":`);
  writer.write(value, 0);
  writer.put("}");
  return Buffer.from(writer.pieces.join(""));
}

export function decode(text: string): unknown {
  // JSON.parse would round an integer past 2^53, so each such integer is tagged first.
  let isInString = false;
  const tagLarge = (token: string): string => {
    if (token === '"') isInString = !isInString;
    return !isInString && /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token))
      ? `{"$float":"${token}n"}`
      : token;
  };
  return JSON.parse(
    /\d{16}/.test(text) ? text.replace(ESCAPE_QUOTE_OR_NUMBER, tagLarge) : text,
    untagged,
  );
}

function untagged(_key: string, value: unknown): unknown {
  const members = typeof value === "object" && value !== null ? Object.entries(value) : [];
  const [tag, content] = members.length === 1 && members[0] ? members[0] : [];
  if (tag === "$bytes") return Buffer.from(content.toString(), "base64");
  if (tag === "$float") {
    return /^-?\d+n$/.test(content)
      ? BigInt(content.slice(0, -1))
      : Number(content.replace("inf", "Infinity"));
  }
  if (tag !== "$dict") return value;
  const pairs = new Map<unknown, unknown>(content);
  return [...pairs.keys()].every((key) => typeof key === "string")
    ? Object.fromEntries(pairs)
    : pairs;
}
