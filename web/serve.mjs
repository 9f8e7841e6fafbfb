// serve.mjs [FOLDER]: serves the built page on loopback, at $PORT or a free port from 8000 on.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { context } from "esbuild";

function fail(message) {
  console.error(message);
  process.exit(2);
}

const folder = process.argv[2] ?? "build/web";
if (!existsSync(join(folder, "index.html"))) fail(`${folder} has no page: run \`make web\`.`);

const { PORT } = process.env;
if (PORT && !(/^\d+$/.test(PORT) && Number(PORT) <= 65535)) fail(`PORT is not a port: ${PORT}`);

const server = await context({});
const { port } = await server
  .serve({ servedir: folder, host: "127.0.0.1", ...(PORT && { port: Number(PORT) }) })
  .catch((error) => fail(`Cannot serve the page: ${error.message}`));
console.log(`The page is at http://127.0.0.1:${port}/ (Ctrl-C stops it).`);
