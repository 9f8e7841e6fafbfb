// The packed package, installed outside the checkout, with the newest AI SDK that takes this Node.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";

import { program, temporaryFolder } from "./support.mjs";

const packed = process.env.IMPORTGATE_TEST_NPM;
const inPackage = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const USER = `
import { check, Gate, type Result } from "importgate";

console.log((await check("import socket")).verdict);
await using gate = new Gate();
const result: Result = await gate.run("print(add(40, 2))", { functions: { add: (a: number, b: number) => a + b } });
console.log(result.stdout.trim(), result.record?.isolation);
// @ts-expect-error: it has three states.
export const ran: boolean = result.ran;
`;

test("it checks and runs a script, with types, and the example runs", (t) => {
  const cwd = temporaryFolder(t);
  const PATH = [dirname(program), dirname(process.execPath), process.env.PATH].join(delimiter);
  const run = (command, ...words) =>
    execFileSync(command, words, { cwd, env: { ...process.env, PATH }, encoding: "utf8" });
  const install = (...names) =>
    run(
      "npm",
      "install",
      "--silent",
      "--no-audit",
      "--prefer-offline",
      "--ignore-scripts",
      ...names,
    );
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  install(...readdirSync(packed).map((name) => join(packed, name)));
  assert.deepEqual(
    readdirSync(join(cwd, "node_modules")).filter((name) => name[0] !== "."),
    ["importgate"],
  );

  writeFileSync(join(cwd, "user.ts"), USER);
  const types = ["--typeRoots", inPackage("node_modules/@types"), "--types", "node"];
  run(
    inPackage("node_modules/.bin/tsc"),
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    ...types,
    "user.ts",
  );
  assert.equal(run("node", "user.js"), "refused\n42 kernel\n");

  install(`ai@${process.versions.node < "22" ? 6 : 7}`, "zod@4");
  copyFileSync(inPackage("examples/agent.mjs"), join(cwd, "agent.mjs"));
  assert.match(run("node", "agent.mjs"), /^Refused \(policy\).*\n80(\.0)?\nThey cost 80/s);
});
