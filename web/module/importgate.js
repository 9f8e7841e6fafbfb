// The analyzer as an ES module, over the functions of binding.cc. importgate.d.ts is its manual.

const SCRIPT_NAMES = new Map([
  ["python", "main.py"],
  ["javascript", "main.js"],
]);
// An instance never gives memory back, so one that has grown past this is dropped.
const MAX_KEPT_BYTES = 64 << 20;
const WASI_NOT_SUPPORTED = 52;
const LONE_SURROGATE = /\p{Surrogate}/u;

export class PolicyError extends Error {
  name = "PolicyError";
}

export async function load() {
  const module = await WebAssembly.compile(await read(new URL("importgate.wasm", import.meta.url)));
  let idle = instantiate(module);
  return {
    check(code, options = {}) {
      const request = requestOf(code, options);
      // A trap leaves an instance in an unknown state, so it is put back only after a clean return.
      const instance = idle ?? instantiate(module);
      idle = null;
      const answer = call(instance, request);
      if (instance.memory.buffer.byteLength <= MAX_KEPT_BYTES) idle = instance;
      if ("policy_error" in answer) throw new PolicyError(answer.policy_error);
      return answer;
    },
  };
}

async function read(url) {
  if (url.protocol === "file:") {
    // Named through a variable, so that a bundler for browsers does not look for it.
    const files = "node:fs/promises";
    // importgate: allow fs/promises -- Node cannot fetch a file
    return (await import(files)).readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: HTTP ${response.status}`);
  return response.arrayBuffer();
}

function instantiate(module) {
  // The C library links a few system calls. The analyzer needs none, and is given none.
  const imports = {};
  for (const { module: group, name } of WebAssembly.Module.imports(module)) {
    (imports[group] ??= {})[name] = () => WASI_NOT_SUPPORTED;
  }
  const { exports } = new WebAssembly.Instance(module, imports);
  exports._initialize();
  return exports;
}

function requestOf(code, options) {
  if (typeof options !== "object" || options === null) {
    throw new TypeError("options must be an object, such as {policy: 'calculator'}");
  }
  const { policy = "standard", language = "python", path, ...others } = options;
  // A misspelt `policy` must not mean the default one.
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) {
    throw new TypeError(`unknown option '${unknown}': there are policy, language and path`);
  }
  if (!SCRIPT_NAMES.has(language)) throw new TypeError("language must be 'python' or 'javascript'");
  if (path !== undefined && typeof path !== "string") throw new TypeError("path must be a string");
  const isText = typeof code === "string";
  if (!isText && !(code instanceof Uint8Array)) {
    throw new TypeError("code must be a string or a Uint8Array");
  }
  return {
    parts: [
      encode(policyText(policy)),
      encode(path ?? SCRIPT_NAMES.get(language)),
      isText ? encode(code) : code,
    ],
    isJavaScript: language === "javascript",
    isText,
  };
}

function policyText(policy) {
  if (typeof policy === "string") return policy;
  if (!isPlainObject(policy)) throw new TypeError("policy must be a string or a plain object");
  try {
    return JSON.stringify(policy);
  } catch (error) {
    throw new PolicyError(`the policy is not JSON data: ${error.message}`, { cause: error });
  }
}

// A Map or a Promise would be written as {}, and so pass for an empty policy.
function isPlainObject(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}

// TextEncoder would hide a lone surrogate behind U+FFFD, and so scan another text than was given.
// The first is written as bytes that are not UTF-8, which the analyzer reports.
function encode(text) {
  const encoder = new TextEncoder();
  const bytes = encoder.encode(text);
  const index = text.search(LONE_SURROGATE);
  if (index >= 0) {
    const unit = text.charCodeAt(index);
    const offset = encoder.encode(text.slice(0, index)).length;
    bytes.set([0xed, 0x80 | ((unit >> 6) & 0x3f), 0x80 | (unit & 0x3f)], offset);
  }
  return bytes;
}

// Any call may grow the memory, which detaches its old buffer.
function call(instance, { parts, isJavaScript, isText }) {
  const sizes = parts.map((part) => part.length);
  const total = sizes.reduce((sum, size) => sum + size);
  let address = instance.importgate_reserve(total) >>> 0;
  for (const part of parts) {
    new Uint8Array(instance.memory.buffer).set(part, address);
    address += part.length;
  }
  const start = instance.importgate_check(sizes[0], sizes[1], isJavaScript, isText) >>> 0;
  const answer = new Uint8Array(instance.memory.buffer, start);
  return JSON.parse(new TextDecoder().decode(answer.subarray(0, answer.indexOf(0))));
}
