import js from "@eslint/js";
import globals from "globals";

export default [
  // Fixtures are scripts to be scanned, many of them wrong on purpose.
  { ignores: ["build*/", ".venv*/", "tests/**/fixtures/", "tests/fuzz/"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
];
