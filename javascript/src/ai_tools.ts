// The AI SDK's tools as a script's functions.
import { randomUUID } from "node:crypto";

import { asSchema, type Tool, type ToolSet } from "ai";

import { FUNCTION_NAME, isPlainObject } from "./arguments.js";
import type { HostFunction } from "./types.js";

export type Execution = Parameters<NonNullable<Tool["execute"]>>[1];

const PREAMBLE =
  "The code can call these functions, which are already defined and run outside the sandbox. " +
  "Each takes one object, which Python may give as keyword arguments. In JavaScript they are " +
  "async. A failure raises an exception.";

/** By the names that scripts call them by. Throws for a tool that a script cannot call. */
export function scriptTools(tools: ToolSet): Map<string, Tool> {
  const named = new Map<string, Tool>();
  for (const [given, tool] of Object.entries(tools)) {
    const name = given.replace(/\W/g, "_");
    if (!FUNCTION_NAME.test(name) || named.has(name))
      throw new TypeError(`the tool '${given}' needs another name to be a function`);
    if (tool.execute === undefined)
      throw new TypeError(`the tool '${given}' has no execute, so a script cannot call it`);
    if (tool.contextSchema !== undefined)
      throw new TypeError(
        `the tool '${given}' needs a context of its own, which a script cannot give`,
      );
    named.set(name, tool as Tool);
  }
  return named;
}

export async function signaturesText(tools: ReadonlyMap<string, Tool>): Promise<string> {
  const signatures = [...tools].map(async ([name, { description, inputSchema }]) => {
    const schema = JSON.stringify({
      ...(await asSchema(inputSchema).jsonSchema),
      $schema: undefined,
    });
    return `${name}(${schema})${typeof description === "string" ? `: ${description}` : ""}`;
  });
  return [PREAMBLE, ...(await Promise.all(signatures))].join("\n");
}

export function functionsOf(
  tools: ReadonlyMap<string, Tool>,
  outer: Execution,
): Record<string, HostFunction> {
  return Object.fromEntries(
    [...tools].map(([name, tool]) => [
      name,
      (...args: unknown[]) => callTool(name, tool, args, outer),
    ]),
  );
}

// A script's call meets the schema and the approval that a model's own call would.
async function callTool(
  name: string,
  tool: Tool,
  args: unknown[],
  outer: Execution,
): Promise<unknown> {
  const [given = {}] = args;
  if (args.length > 1 || !isPlainObject(given))
    throw new TypeError(`${name}() takes one object, or keyword arguments`);
  const checked = (await asSchema(tool.inputSchema).validate?.(given)) ?? {
    success: true,
    value: given,
  };
  if (!checked.success) throw new TypeError(`${name}(): ${checked.error.message}`);
  const execution = { ...outer, toolCallId: `script_${randomUUID()}` };
  const { needsApproval } = tool;
  if (
    typeof needsApproval === "function"
      ? await needsApproval(checked.value, execution)
      : needsApproval
  ) {
    const message = `${name}() needs approval, which cannot be asked for from inside a script. Call it as a tool of its own`;
    throw Object.assign(new Error(message), { name: "PermissionError" });
  }
  let value: unknown = await tool.execute?.(checked.value, execution);
  // A tool that streams gives its final value last.
  if (value instanceof Object && Symbol.asyncIterator in value) {
    for await (const part of value as AsyncIterable<unknown>) value = part;
  }
  return value;
}
