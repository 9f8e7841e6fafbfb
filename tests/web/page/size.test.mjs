import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { WEB } from "./product.mjs";

test("the whole folder is under 1 MB gzipped", (t) => {
  const sizes = readdirSync(WEB).map((name) => gzipSync(readFileSync(join(WEB, name))).length);
  const total = sizes.reduce((sum, size) => sum + size);
  t.diagnostic(`${total} bytes`);
  assert.ok(total < 1_000_000, `${total} bytes`);
});
