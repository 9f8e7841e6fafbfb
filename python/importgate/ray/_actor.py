"""What runs on each node: a private gate."""

from __future__ import annotations

import tempfile
from contextlib import AsyncExitStack
from typing import Any

from importgate._errors import GateError
from importgate._for_models import run_keywords
from importgate._gate import AsyncGate
from importgate._request import tier_shortfall
from importgate._result import Refusal, Result
from importgate.ray._policy_files import PolicyFiles
from importgate.ray._script import Batch, Script, as_script, options_of


class NodeGate:
    """Its methods are coroutines, since Ray cannot cancel a plain method once it has begun."""

    _gate: AsyncGate

    def __init__(self) -> None:
        self._held = AsyncExitStack()

    async def open(self, options: dict[str, Any]) -> int | Refusal:
        """How many scripts the gate runs at once, or why it can run none."""
        if isinstance(policy := options.get("policy"), PolicyFiles):
            # The files stay, for a daemon that has to be started again.
            folder = self._held.enter_context(tempfile.TemporaryDirectory(prefix="importgate-"))
            options = options | {"policy": policy.write(folder)}
        try:
            self._gate = await self._held.enter_async_context(AsyncGate(**options))
            description = await self._gate.describe()
        except GateError as error:
            refusal: Refusal | None = error.refusal or Refusal("environment", str(error))
        else:
            refusal = tier_shortfall(description.minimum_isolation, description)
        if refusal is None:
            return description.maximums.concurrency
        await self.close()
        return refusal

    async def ping(self) -> None:
        """Its answer shows that the node is still there."""

    async def run(self, work: Script | Batch) -> Result | list[Result]:
        script = as_script(work.script) if isinstance(work, Batch) else work
        keywords = run_keywords(options_of(script))
        if not isinstance(work, Batch):
            return await self._gate.run(script.code, **keywords)
        del keywords["stdin"]
        results = await self._gate.run_each(script.code, stdins=work.stdins, **keywords)
        # As one result, a refusal of the whole lets the batch move to another node.
        is_refused = results and all(each.refusal and each is results[0] for each in results)
        return results[0] if is_refused else results

    async def close(self) -> None:
        await self._held.aclose()
