"""Load and faults on one daemon, and checks on the outcome: see docs/internals/development.md."""
