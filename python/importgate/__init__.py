"""Scans a script's imports, then refuses it or runs it in a fresh sandbox."""

from importgate._check import check
from importgate._errors import GateError, PolicyError
from importgate._report import EffectSite, FileReport, Finding, Report

__all__ = ["EffectSite", "FileReport", "Finding", "GateError", "PolicyError", "Report", "check"]
