"""GateSandboxClient: opens, resumes and deletes the sandboxes of a SandboxAgent."""

from __future__ import annotations

import uuid

from agents.sandbox import Manifest
from agents.sandbox.session import BaseSandboxClient, SandboxSession, SandboxSessionState
from agents.sandbox.snapshot import SnapshotBase, SnapshotSpec, resolve_snapshot

from importgate._gate import AsyncGate, Gate, as_sync
from importgate._options import SessionOptions
from importgate._session_protocol import expect_valid
from importgate._shell import WORKSPACE, expect_shell
from importgate.openai_agents._session import GateSandboxSession, GateSessionState


class GateSandboxClient(BaseSandboxClient[None]):
    """Runs a SandboxAgent's commands and file tools in sessions of a gate. No scan judges them."""

    backend_id = "importgate"
    supports_default_options = True

    def __init__(
        self,
        gate: Gate | AsyncGate,
        *,
        lifetime_seconds: float | None = None,
        idle_seconds: float | None = None,
        memory_bytes: int | None = None,
        disk_bytes: int | None = None,
    ) -> None:
        """The limits are those of `Gate.session`.

        Waits for the gate's description, and raises ValueError if its policy has no shell.
        """
        self._gate = as_sync(gate)
        self._options = expect_valid(
            SessionOptions(
                lifetime_seconds=lifetime_seconds,
                idle_seconds=idle_seconds,
                memory_bytes=memory_bytes,
                disk_bytes=disk_bytes,
            )
        )
        expect_shell(gate, "GateSandboxClient", "GateCodeTool")

    async def create(
        self,
        *,
        snapshot: SnapshotSpec | SnapshotBase | None = None,
        manifest: Manifest | None = None,
        options: None = None,
    ) -> SandboxSession:
        """The gate's session opens when the result is started."""
        if options is not None:
            raise TypeError("GateSandboxClient takes its limits when it is made, and no options")
        session_id = uuid.uuid4()
        state = GateSessionState(
            session_id=session_id,
            manifest=self._validate_manifest_for_create(manifest or Manifest()),
            snapshot=resolve_snapshot(snapshot, str(session_id)),
        )
        return await self.resume(state)

    async def resume(self, state: SandboxSessionState) -> SandboxSession:
        """Attaches to the session, or if it has ended, starts a new one from the snapshot."""
        if not isinstance(state, GateSessionState):
            raise TypeError(f"the state is of the backend {state.type!r}, not of importgate")
        state.assert_path_grants_rebound()
        _expect_supported(state.manifest)
        session = GateSandboxSession(self._gate, self._options, state)
        await session.reattach()
        return self._wrap_session(session)

    async def delete(self, session: SandboxSession) -> SandboxSession:
        await session.shutdown()
        return session

    def deserialize_session_state(self, payload: dict[str, object]) -> SandboxSessionState:
        return self._deserialize_session_state_payload(payload, GateSessionState)


def _expect_supported(manifest: Manifest) -> None:
    if manifest.root != WORKSPACE:
        raise ValueError(f"the manifest's root must be {WORKSPACE}, not {manifest.root}")
    if manifest.users or manifest.groups:
        raise ValueError("a sandbox has one user: leave out users, groups and run_as")
    if manifest.mount_targets() or any(grant.host_path for grant in manifest.extra_path_grants):
        raise ValueError("a manifest cannot mount anything: use the gate's own mounts")
