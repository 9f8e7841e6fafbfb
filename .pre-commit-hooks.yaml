- id: importgate
  name: importgate check
  description: Checks imports against the repository's policy. Uses the release's program, or builds one.
  entry: importgate check --force-exclude
  language: python
  files: \.(py|pyi|pyw|ipynb|js|mjs|cjs|jsx|ts|mts|cts|tsx)$
  # What follows is files, even if a name starts with a dash.
  args: [--]
  # It uses every core by itself.
  require_serial: true

- id: importgate-system
  name: importgate check
  description: Checks imports against the repository's policy, with the importgate on PATH.
  entry: importgate check --force-exclude
  language: system
  files: \.(py|pyi|pyw|ipynb|js|mjs|cjs|jsx|ts|mts|cts|tsx)$
  args: [--]
  require_serial: true
