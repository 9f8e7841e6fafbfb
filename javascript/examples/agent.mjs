// An agent of the Vercel AI SDK with a code tool. Its model is scripted, so it needs no API key.
import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Gate } from "importgate";
import { codeTool } from "importgate/ai";
import { z } from "zod";

const price = tool({
  description: "The price of one share.",
  inputSchema: z.object({ ticker: z.string() }),
  execute: ({ ticker }) => ({ ACME: 12.5, GLOBEX: 30 })[ticker],
});

const replies = [
  call("import subprocess\nsubprocess.run(['curl', 'prices.example'])"),
  call("print(4 * price(ticker='ACME') + price(ticker='GLOBEX'))"),
  { type: "text", text: "They cost 80 in all." },
];

function call(code) {
  const input = JSON.stringify({ code });
  return { type: "tool-call", toolCallId: crypto.randomUUID(), toolName: "run_code", input };
}

// Put a real model here.
const model = new MockLanguageModelV3({
  doGenerate: async () => {
    const reply = replies.shift();
    return {
      content: [reply],
      finishReason: { unified: reply.type === "text" ? "stop" : "tool-calls" },
      usage: { inputTokens: {}, outputTokens: {} },
      warnings: [],
    };
  },
});

const gate = new Gate({ policy: "agent" });
const { steps, text } = await generateText({
  model,
  tools: { run_code: await codeTool(gate, { tools: { price } }) },
  stopWhen: stepCountIs(5),
  prompt: "What do four shares of ACME and one of GLOBEX cost?",
});
for (const { output } of steps.flatMap((step) => step.toolResults)) console.log(output.text);
console.log(text);
await gate.close();
