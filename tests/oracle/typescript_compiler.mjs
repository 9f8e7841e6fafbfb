// typescript_compiler.mjs PROGRAM FOLDER LEAST_FILES: fails if `check` misses an import that the
// TypeScript compiler finds, reports a statement that is not there, or calls a valid file invalid.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";

const [program, folder, leastFiles] = process.argv.slice(2);
const FILES_AT_ONCE = 1000;

function specifierOf(node) {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (ts.isImportTypeNode(node)) return node.argument.literal;
  if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) {
    return node.arguments[0];
  }
}

// As "line:column", in code points. Null if the file is not valid.
function placesOfImports(path) {
  const text = readFileSync(path, "utf8")
    .replace(/^\uFEFF/, "")
    .replace(/\r\n?/g, "\n");
  const source = ts.createSourceFile(path, text, ts.ScriptTarget.Latest);
  if (source.parseDiagnostics.length > 0) return null;
  const places = new Set();
  for (const pending = [source]; pending.length > 0; ) {
    const node = pending.pop();
    ts.forEachChild(node, (child) => void pending.push(child));
    const specifier = specifierOf(node);
    if (!specifier || !ts.isStringLiteralLike(specifier)) continue;
    const lines = text.slice(0, specifier.getStart(source)).split("\n");
    places.add(`${lines.length}:${[...lines.at(-1)].length + 1}`);
  }
  for (const { pos, fileName } of source.typeReferenceDirectives) {
    const { line, character } = source.getLineAndCharacterOfPosition(pos);
    if (fileName !== "node") places.add(`${line + 1}:${character}`);
  }
  return places;
}

function* faultsIn(report, expected) {
  const fault = report.findings.find((finding) => finding.kind === "syntax");
  if (fault) return yield `${fault.line}:${fault.column}: called invalid: ${fault.message}`;
  const imports = report.findings.filter((finding) => finding.kind.endsWith("import"));
  const placeOf = (finding) => `${finding.line}:${finding.column}`;
  const found = new Set(imports.map(placeOf));
  for (const place of expected) if (!found.has(place)) yield `${place}: missed`;
  for (const finding of imports) {
    const isStatement = finding.kind === "import" && !finding.message.includes("run as code");
    if (isStatement && !expected.has(placeOf(finding))) yield `${placeOf(finding)}: invented`;
  }
}

const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
  .filter((entry) => entry.isFile() && /\.([cm]?ts|[jt]sx)$/.test(entry.name))
  .map((entry) => join(entry.parentPath ?? entry.path, entry.name));
const counts = { files: 0, imports: 0, faults: 0 };
for (let start = 0; start < paths.length; start += FILES_AT_ONCE) {
  const some = paths.slice(start, start + FILES_AT_ONCE);
  const flags = ["check", "--no-cache", "--policy", "none", "--format", "json", "--"];
  const done = spawnSync(program, [...flags, ...some], { maxBuffer: 1 << 30, encoding: "utf8" });
  const reports = new Map(JSON.parse(done.stdout).files.map((file) => [file.path, file]));
  for (const path of some) {
    const expected = placesOfImports(path);
    if (expected === null) continue;
    counts.files += 1;
    counts.imports += expected.size;
    for (const fault of faultsIn(reports.get(path), expected)) {
      counts.faults += 1;
      console.log(`${path}:${fault}`);
    }
  }
}
console.log(`${counts.files} files, ${counts.imports} imports, ${counts.faults} faults`);
process.exitCode = counts.faults === 0 && counts.files >= Number(leastFiles) ? 0 : 1;
