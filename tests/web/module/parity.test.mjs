// The WebAssembly and native builds give equal reports.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import test from "node:test";

import { load, nativeAnswers, PolicyError, ROOT } from "./support.mjs";

const FIXTURES = path.join(ROOT, "tests/analyzer/fixtures");
const MIB = 1 << 20;
const analyzer = await load();

function answerTo({ code, options }) {
  try {
    return analyzer.check(code, options);
  } catch (error) {
    if (!(error instanceof PolicyError)) throw error;
    return { policy_error: error.message };
  }
}

/** Gives the answers, which both builds agree on. */
function compare(cases) {
  assert.notEqual(cases.length, 0);
  const answers = nativeAnswers(cases);
  cases.forEach((each, index) => {
    const title = each.title ?? String(each.code).slice(0, 60);
    assert.deepEqual({ title, ...answerTo(each) }, { title, ...answers[index] });
  });
  return answers;
}

function rulesIn(answers) {
  return new Set(answers.flatMap((each) => each.files[0].findings.map(({ rule }) => rule)));
}

// tests/analyzer/fixture_test.cc explains the format.
function casesIn(name) {
  const language = name.endsWith(".py") ? "python" : "javascript";
  const cases = [];
  for (const line of readFileSync(path.join(FIXTURES, name), "utf8").split(/(?<=\n)/)) {
    const [, marker, value] = /^(?:#|\/\/) (case|policy): (.*)/.exec(line) ?? [];
    if (marker === "case") {
      const policy = cases.at(-1)?.options.policy;
      cases.push({ title: value, code: "", options: { policy, language, path: name } });
    } else if (marker === "policy") {
      cases.at(-1).options.policy = JSON.parse(value);
    } else {
      cases.at(-1).code += line;
    }
  }
  return cases;
}

// The module scans as for a run, and these expect what `importgate check` finds.
const FOR_LINT = ["bundled.js", "named_in_strings.py"];

// The module has no TypeScript.
for (const name of readdirSync(FIXTURES).filter((each) => !/\.tsx?$/.test(each))) {
  test(`the fixture ${name}`, () => {
    const cases = casesIn(name);
    const answers = compare(cases);
    if (FOR_LINT.includes(name)) return;
    assert.deepEqual(
      answers.map(({ verdict }) => verdict),
      cases.map(({ code }) => (/(#|\/\/) refused: /.test(code) ? "refused" : "allowed")),
    );
  });
}

const python = (code) => ({ code });
const javascript = (code) => ({ code, options: { language: "javascript" } });
const nested = (open, inner, close, depth) => open.repeat(depth) + inner + close.repeat(depth);

test("deep scripts", () => {
  const cases = [90, 190, 1900, 50_000].flatMap((depth) => [
    python(nested("(", "__import__('os')", ")", depth)),
    python(nested("lambda: ", "eval(x)", "", depth)),
    python(nested("-", "1", "", depth)),
    python(nested("", "import_", ".a()", depth)),
    python(`__import__(${nested("", "'os'", " + ''", depth)})`),
    python(nested("a if b else ", "__import__('os')", "", depth)),
    python(`if a: pass\n${"elif a: pass\n".repeat(depth)}else: import os`),
    javascript(nested("[", "require('fs')", "]", depth)),
    javascript(nested("() => ", "eval(x)", "", depth)),
    javascript(nested("`${", "1", "}`", depth)),
    javascript(nested("if (a) ", "require('fs')", "", depth)),
    javascript(`require(${nested("", "'fs'", " + ''", depth)})`),
  ]);
  const rules = rulesIn(compare(cases));
  assert(rules.has("too-complex") && rules.has("not-allowlisted"), [...rules].join());
});

test("large scripts", () => {
  const comment = (size) => `#${"x".repeat(size - 15)}\nimport socket`;
  const answers = compare([
    python(comment(8 * MIB)),
    python(comment(8 * MIB + 1)),
    javascript(" ".repeat(8 * MIB + 1)),
    python(`${"total = max(total, [1, 2, 3][0])\n".repeat(20_000)}import socket`),
    python(`import ${"a".repeat(600)}`),
  ]);
  assert.deepEqual(
    answers.map((each) => each.files[0].findings.at(-1).rule),
    ["not-allowlisted", "too-large", "too-large", "not-allowlisted", "too-complex"],
  );
});

test("numbers that do not fit in 32 bits", () => {
  const numbers = ["2147483648", "4294967296", "4294967297", "-4294967295", "9223372036854775807"];
  compare(
    numbers
      .flatMap((n) => [
        python(`__import__('os' * ${n})`),
        python(`__import__(''.join(['os'] * ${n}))`),
        python(`__import__(['math', 'os'][${n}])`),
        python(`__import__('os.x'[:${n}])`),
        python(`__import__('mathos'[${n}:])`),
        python(`__import__('math'[::${n}])`),
        python(`__import__(chr(${n}))`),
        python(`__import__('math'.replace('a', 'b', ${n}))`),
        python(`__import__('math.os'.split('.', ${n})[-1])`),
        python(`__import__('{${n}}'.format('math', 'os'))`),
        javascript(`require('fs'.repeat(${n}))`),
        javascript(`require(['path', 'fs'][${n}])`),
        javascript(`require('path'.slice(${n}))`),
        javascript(`require('path'.substring(0, ${n}))`),
        javascript(`require('path'.charAt(${n}))`),
      ])
      .map(({ code, options }) => ({
        code,
        options: { ...options, policy: { extends: "standard", computed: "resolve" } },
      })),
  );
});

test("encodings and Unicode", () => {
  const latin1 = (text) => Uint8Array.from(Buffer.from(text, "latin1"));
  const answers = compare([
    python("x = '\ud800'"),
    python("x = '😀é'; import ｏｓ, e\u0301, a\u0323\u0307, 한글"),
    python("import a\u202eb"),
    python("import math\0"),
    python(""),
    python("\ufeffimport os"),
    python("# coding: utf-7\n# +AAo-import os"),
    python(latin1("# coding: utf-7\n# +AAo-import os")),
    python(latin1("# coding: latin-1\nimport caf\xe9")),
    python(latin1("import caf\xe9")),
    javascript("require('\\u{1F600}'); const é = 1"),
    { code: "require('../x')", options: { language: "javascript", path: "é/a.js" } },
  ]);
  assert.equal(answers[0].verdict, "invalid");
});

test("policies, good and bad", () => {
  const code = "import math, os, numpy.linalg\nopen('a')";
  const answers = compare(
    [
      ...["calculator", "standard", "data-science", "agent", "denylist", "none"],
      { allow: ["re:num\\w+(\\..*)?"], deny_effects: ["file-read"] },
      { alow: ["os"] },
      { allow: ["re:("] },
      { mode: "alowlist" },
    ].map((policy) => ({ code, options: { policy } })),
  );
  assert.equal(answers.filter((each) => "policy_error" in each).length, 3);
});
