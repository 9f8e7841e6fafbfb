apiVersion: v2
name: importgate
description: Scans a script's imports, then refuses it or runs it in a fresh sandbox
type: application
version: 0.1.0
appVersion: 0.1.0
# User namespaces are on by default from this version.
kubeVersion: ">=1.33.0-0"
