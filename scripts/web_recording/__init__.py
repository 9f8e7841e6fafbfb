"""The parts of scripts/record_web.py."""
