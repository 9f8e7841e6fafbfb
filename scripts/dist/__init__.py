"""Builds what a release holds: see docs/internals/releases.md."""
