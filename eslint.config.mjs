import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  // Fixtures are scripts to be scanned, many of them wrong on purpose.
  { ignores: ["build*/", ".venv*/", "tests/**/fixtures/", "tests/fuzz/", "javascript/dist/", "javascript/src/openapi.ts"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  // These hand functions to the browser.
  { files: ["tests/web/**"], languageOptions: { globals: globals.browser } },
  ...typescript.configs.strict.map((config) => ({ ...config, files: ["**/*.ts"] })),
  {
    files: ["web/src/**/*.ts"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"].map((property) => ({
          property,
          message: "A script's text is never HTML: use web/src/dom.ts.",
        })),
      ],
    },
  },
];
