// build.mjs [FOLDER]: writes the page beside the WebAssembly module, by default in build/web.
import { appendFile, readdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const folder = resolve(process.argv[2] ?? join(root, "build/web"));

// The module is built by Emscripten, and stays a file of its own.
const analyzerBeside = {
  name: "analyzer-beside",
  setup(bundler) {
    bundler.onResolve({ filter: /\/module\/importgate$/ }, () => ({
      path: "./importgate.js",
      external: true,
    }));
  },
};

const { metafile } = await build({
  absWorkingDir: root,
  entryPoints: [
    "web/index.html",
    "web/icon.svg",
    "web/styles/page.css",
    "web/src/main.ts",
    "web/src/theme.ts",
    "web/src/worker.ts",
  ],
  entryNames: "[name]",
  assetNames: "[name]",
  outdir: folder,
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  loader: { ".py": "text", ".toml": "text", ".woff2": "file", ".html": "copy", ".svg": "copy" },
  plugins: [analyzerBeside],
  metafile: true,
  logLevel: "warning",
});

// The bundled packages ask that their licences travel with them.
const packages = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/(?<=node_modules\/)(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licenses = join(folder, "licenses.txt");
await writeFile(licenses, `importgate\n\n${await readFile(join(root, "LICENSE"), "utf8")}`);
for (const name of [...new Set(packages)].sort()) {
  const home = join(root, "node_modules", name);
  const file = (await readdir(home)).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} is bundled, but has no licence file`);
  await appendFile(licenses, `\n\n${name}\n\n${await readFile(join(home, file), "utf8")}`);
}
