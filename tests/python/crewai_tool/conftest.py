"""These tests run under .venv-crewai."""

import atexit
import os
import shutil
import tempfile

# CrewAI reads these as it is imported: it must call no one, and store nothing in the user's home.
_storage = tempfile.mkdtemp()
atexit.register(shutil.rmtree, _storage, ignore_errors=True)
os.environ.update(
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TRACING_ENABLED="false",
    OTEL_SDK_DISABLED="true",
    CREWAI_STORAGE_DIR=_storage,
    XDG_DATA_HOME=_storage,
)
