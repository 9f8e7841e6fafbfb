"""Builds what a release holds: see docs/releases.md."""
