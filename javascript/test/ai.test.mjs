// The real AI SDK, with a scripted model.
import assert from "node:assert/strict";
import test from "node:test";

import { generateText, simulateReadableStream, stepCountIs, streamText, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { GateError } from "importgate";
import { codeTool } from "importgate/ai";
import { z } from "zod";

import { gateFor } from "./support.mjs";

/** An agent whose model gives each of `inputs` to the tool, and then ends. */
function agent(run_code, inputs) {
  const told = [];
  const usage = { inputTokens: {}, outputTokens: {} };
  const reply = ({ prompt }) => {
    if (prompt.at(-1).role === "tool") told.push(prompt.at(-1).content[0].output);
    if (told.length === inputs.length)
      return { content: [], finishReason: { unified: "stop" }, usage, warnings: [] };
    const call = {
      type: "tool-call",
      toolCallId: `${told.length}`,
      toolName: "run_code",
      input: JSON.stringify(inputs[told.length]),
    };
    return { content: [call], finishReason: { unified: "tool-calls" }, usage, warnings: [] };
  };
  const model = new MockLanguageModelV3({
    doGenerate: async (request) => reply(request),
    doStream: async (request) => {
      const { content, finishReason } = reply(request);
      return {
        stream: simulateReadableStream({
          chunks: [...content, { type: "finish", finishReason, usage }],
        }),
      };
    },
  });
  return {
    told,
    settings: { model, tools: { run_code }, stopWhen: stepCountIs(20), prompt: "Go." },
  };
}

test("a model hears what it can correct, and then corrects itself", async (t) => {
  const results = [];
  const run = await codeTool(gateFor(t, { policy: "agent" }), {
    files: { "a.txt": "6" },
    onResult: (result) => results.push(result),
  });
  const cases = [
    [{ code: "import subprocess" }, /Refused \(policy\).*`subprocess`/s],
    [{ code: "```python\nprint(1)\n```" }, /Refused \(invalid\).*fence/s],
    [{ code: "#".repeat(2 << 20) }, /code's size/],
    [{ script: "1" }, /code must be a string/],
    [{ code: "1", language: "ruby" }, /language must be one of/],
    [{ code: "1", artifact_paths: ["../a"] }, /leaves the workspace/],
    [
      { code: "print('x' * 100_000); 1 / 0" },
      /exit code 1.*characters left out.*ZeroDivisionError/s,
    ],
    [
      {
        code: "print(7 * int(open('a.txt').read())); open('b', 'w')",
        language: null,
        artifact_paths: ["b"],
      },
      /its end.*returned: b.*42/s,
    ],
  ];
  const { told, settings } = agent(
    run,
    cases.map(([input]) => input),
  );
  await generateText(settings);
  cases.forEach(([, pattern], index) => assert.match(told[index].value, pattern));
  assert.deepEqual(
    told.map((output) => output.type),
    [...Array(7).fill("error-text"), "text"],
  );
  assert.equal(results.at(-1).artifacts[0].path, "b");
});

test("the description fits a host's limit, and has the terms", async (t) => {
  for (const [policy, pattern] of [
    ["calculator", /Python [\d.]+ may import only: .*math/],
    ["agent", /anything but: .*ctypes/],
  ]) {
    const { description } = await codeTool(gateFor(t, { policy }), {
      timeoutSeconds: 7,
      files: { "a.txt": "" },
    });
    assert.ok(description.length < 1024);
    for (const part of [pattern, /7 s/, /No network/, /a\.txt/]) assert.match(description, part);
  }
  await assert.rejects(codeTool(gateFor(t), { timeoutSeconds: 1e6 }), /timeout/);
});

test("a script calls tools under their schemas, and none that needs approval", async (t) => {
  const paid = [];
  const tools = {
    "get-price": tool({
      description: "A share's price.",
      inputSchema: z.object({ ticker: z.string(), count: z.number().default(2) }),
      execute: async function* ({ count }) {
        yield* ["wait", count * 5];
      },
    }),
    pay: tool({
      inputSchema: z.object({ sum: z.number() }),
      needsApproval: ({ sum }) => sum > 10,
      execute: ({ sum }) => paid.push(sum),
    }),
  };
  const run = await codeTool(gateFor(t), { tools });
  assert.match(
    run.inputSchema.jsonSchema.properties.code.description,
    /get_price\(.*"ticker".*A share's price/,
  );
  const { told, settings } = agent(run, [
    { code: "print(get_price(ticker='A'))" },
    { code: "get_price({ ticker: 'A', count: 3 }).then(console.log)", language: "javascript" },
    { code: "get_price(ticker=1)" },
    { code: "pay(sum=1); pay(sum=11)" },
  ]);
  await streamText(settings).consumeStream();
  [
    /10$/,
    /15$/,
    /TypeError: get_price.*ticker/s,
    /PermissionError: pay\(\) needs approval/,
  ].forEach((pattern, index) => assert.match(told[index].value, pattern));
  assert.deepEqual(paid, [1]);
  await assert.rejects(
    codeTool(gateFor(t), { tools: { ask: tool({ inputSchema: z.object({}) }) } }),
    /no execute/,
  );
});

const CALLS = {
  generateText,
  async streamText(settings) {
    for await (const part of streamText({ ...settings, onError() {} }).fullStream)
      if (part.type === "error") throw part.error;
  },
};

for (const [name, call] of Object.entries(CALLS)) {
  test(`a fault of the gate ends ${name}, and says whether the code may have run`, async (t) => {
    const gate = gateFor(t);
    const code = "import time\nprint(1, flush=True)\ntime.sleep(280)";
    const cut = await codeTool(gate, { timeoutSeconds: 290, onOutput: () => gate.close() });
    const noTier = await codeTool(gateFor(t, { minimumIsolation: "vm" }));
    for (const [run, ran, message] of [
      [cut, "unknown", /may have run/],
      [noTier, false, /Nothing ran/],
    ]) {
      const { told, settings } = agent(run, [{ code }]);
      await assert.rejects(
        call(settings),
        (error) => error instanceof GateError && error.ran === ran && message.test(error.message),
      );
      assert.deepEqual(told, []);
    }
  });
}

test("the agent's abort stops the sandbox", async (t) => {
  const stop = new AbortController();
  const results = [];
  const run = await codeTool(gateFor(t), {
    timeoutSeconds: 290,
    onOutput: () => stop.abort(),
    onResult: (result) => results.push(result.status),
  });
  const { settings } = agent(run, [{ code: "import time\nprint(1, flush=True)\ntime.sleep(280)" }]);
  await generateText({ ...settings, abortSignal: stop.signal }).catch(() => {});
  assert.deepEqual(results, ["cancelled"]);
});
