from pathlib import Path

accounts = Path("/etc/passwd").read_text()
print(accounts.splitlines()[0])
