#!/bin/sh
# lint.sh check BUILD_FOLDER [--each-alone]: runs every linter. The flag is that of tidy.py.
# lint.sh format: rewrites files in the house style.
set -eu
cd "$(dirname "$0")/.."

files() {
  git ls-files -z --cached --others --exclude-standard -- "$@"
}

prettier() {
  files 'javascript/*.ts' 'javascript/*.mjs' 'tests/python/*.mjs' |
    xargs -0 node_modules/.bin/prettier --log-level warn "$1"
}

if [ "$1" = format ]; then
  prettier --write
  files '*.cc' '*.h' | xargs -0 clang-format-19 -i
  .venv/bin/ruff format --quiet
  npm run --silent format:web
  exit
fi

files '*.cc' '*.h' | xargs -0 clang-format-19 --dry-run --Werror
files '*.cc' '*.h' | xargs -0 .venv/bin/python -B scripts/fmt_includes.py
.venv/bin/ruff format --check
.venv/bin/ruff check
node_modules/.bin/eslint
npm run --silent lint:web
prettier --check
"$2/bin/importgate" check --no-cache --policy .ci/policy.toml --baseline .ci/baseline.txt
files '*.py' '*.pyi' ':!tests' ':!examples' ':!web/examples' ':!*crewai.py' ':!*/_core.py' |
  xargs -0 .venv/bin/mypy
files '*crewai.py' ':!tests' ':!examples' |
  xargs -0 .venv/bin/mypy --python-executable .venv-crewai/bin/python --cache-dir .mypy_cache/crewai
files '*.cc' '*.h' ':!tests' ':!bench' | xargs -0 .venv/bin/python -B scripts/clashing_types.py
files '*.cc' | xargs -0 .venv/bin/python -B scripts/tidy.py ${3-} "$2"
echo "Lint passed."
