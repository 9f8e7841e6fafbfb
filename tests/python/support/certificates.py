import subprocess


def make_certificate(folder, names="IP:127.0.0.1"):
    """One that signs itself, and its key."""
    certificate, key = folder / "cert.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -days 2"
    files = ["-addext", f"subjectAltName={names}", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *files], check=True, capture_output=True)
    return certificate, key
