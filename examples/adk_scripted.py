"""What the ADK examples share: a model that follows a script, so that they need no API key.

With a key, give the agent `model="gemini-flash-latest"` instead.
"""

import json

from google.adk.models import BaseLlm, LlmResponse
from google.genai import types


class ScriptedModel(BaseLlm):
    """Each answer is text, or a tool's name and arguments."""

    model: str = "scripted"
    answers: list

    async def generate_content_async(self, llm_request, stream=False):
        answer = self.answers.pop(0)
        if isinstance(answer, str):
            part = types.Part(text=answer)
        else:
            part = types.Part.from_function_call(name=answer[0], args=answer[1])
        yield LlmResponse(
            content=types.Content(role="model", parts=[part]),
            usage_metadata=types.GenerateContentResponseUsageMetadata(
                prompt_token_count=0, candidates_token_count=0
            ),
        )


async def ask(runner, question):
    """Prints one turn, and closes the runner."""
    async with runner:
        for event in await runner.run_debug(question, quiet=True):
            for part in event.content.parts if event.content else ():
                if part.executable_code:
                    print(f"code: {part.executable_code.code!r}")
                elif part.code_execution_result:
                    print(part.code_execution_result.output.strip())
                elif part.function_call:
                    print(f"call: {part.function_call.name} {part.function_call.args}")
                elif part.function_response:
                    print(json.dumps(part.function_response.response))
                elif part.text:
                    print(f"model: {part.text}")
