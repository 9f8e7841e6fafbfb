// A tool for the Vercel AI SDK. docs/integrations/vercel-ai.md is its manual.
import { jsonSchema, tool, type Tool, type ToolSet } from "ai";

import { functionsOf, scriptTools, signaturesText } from "./ai_tools.js";
import { expectOptions, isPlainObject } from "./arguments.js";
import { GateError } from "./errors.js";
import { resultText, termsText } from "./for_models.js";
import { type Gate, gatesThatSendAPolicy } from "./gate.js";
import { scriptRequest } from "./request.js";
import { shortfall } from "./shortfall.js";
import type { Language, Result, RunOptions } from "./types.js";

export interface CodeToolOptions extends Pick<
  RunOptions,
  "files" | "timeoutSeconds" | "memoryBytes" | "onOutput"
> {
  /** Scripts call these as functions, which run in this process. */
  tools?: ToolSet;
  /** Gets each whole result, with its files and its record. */
  onResult?: (result: Result) => unknown;
}

export interface CodeToolInput {
  code: string;
  language?: Language;
  artifact_paths?: string[];
}

export interface CodeToolOutput extends Pick<Result, "ran" | "status"> {
  /** What the model is told. */
  text: string;
}

const LANGUAGES = ["python", "javascript", "typescript"];
const MODELS_FAULTS = ["policy", "invalid", "request", "unsupported"];

/**
 * Scans each of a model's scripts, then refuses it or runs it in a fresh sandbox. What the model can
 * correct goes back to the model. For a fault of the gate, the agent's call fails with a GateError.
 */
export async function codeTool(
  gate: Gate,
  options: CodeToolOptions = {},
): Promise<Tool<CodeToolInput, CodeToolOutput>> {
  expectOptions(options, [
    "tools",
    "files",
    "timeoutSeconds",
    "memoryBytes",
    "onOutput",
    "onResult",
  ]);
  const { tools: given = {}, onResult, ...settings } = options;
  const tools = scriptTools(given);
  const description = await gate.describe();
  try {
    // Settings that would fail every run are the application's to mend, and not the model's.
    const refusal = shortfall(scriptRequest("", "", settings), tools.size > 0, description);
    if (refusal) throw refusal;
  } catch (error) {
    throw new RangeError((error as Error).message);
  }
  // The SDK tells only the model of an error in `execute`. One in `toModelOutput` ends the call.
  const faults = new WeakMap<CodeToolOutput, unknown>();

  return tool({
    description: termsText(description, {
      ...settings,
      files: Object.keys(settings.files ?? {}),
      functions: [...tools.keys()],
      hasSecondPolicy: gatesThatSendAPolicy.has(gate),
    }),
    inputSchema: inputSchema(tools.size > 0 ? `\n${await signaturesText(tools)}` : ""),
    async execute(
      { code, language, artifact_paths: artifactPaths },
      execution,
    ): Promise<CodeToolOutput> {
      let result: Result | undefined;
      try {
        const functions = functionsOf(tools, execution);
        result = await gate.run(code, {
          ...settings,
          language,
          artifactPaths,
          functions,
          signal: execution.abortSignal,
        });
        await onResult?.(result);
        execution.abortSignal?.throwIfAborted();
        expectNoFault(result);
        return { ran: result.ran, status: result.status, text: resultText(result) };
      } catch (error) {
        if (execution.abortSignal?.aborted) throw error;
        const { ran = "unknown", status = "lost" } = result ?? {};
        const output = { ran, status, text: "The sandbox's service failed." };
        faults.set(output, error);
        return output;
      }
    },
    toModelOutput({ output }) {
      if (faults.has(output)) throw faults.get(output);
      return { type: output.status === "completed" ? "text" : "error-text", value: output.text };
    },
  });
}

function expectNoFault({ ran, status, refusal, fault }: Result): void {
  if (
    refusal ? MODELS_FAULTS.includes(refusal.reason) : status !== "lost" && status !== "cancelled"
  )
    return;
  const outcome =
    ran === false ? "Nothing ran" : ran === true ? "The code ran" : "The code may have run";
  throw new GateError(
    `${refusal?.message ?? fault ?? "the run was cancelled"}. ${outcome}.`,
    refusal,
    ran,
  );
}

function inputSchema(note: string): ReturnType<typeof jsonSchema<CodeToolInput>> {
  return jsonSchema<CodeToolInput>(
    {
      type: "object",
      properties: {
        code: { type: "string", description: `The code to run.${note}` },
        language: { type: "string", enum: LANGUAGES, description: "By default python." },
        artifact_paths: {
          type: "array",
          items: { type: "string" },
          description: "Files in the working folder to return afterwards.",
        },
      },
      required: ["code"],
      additionalProperties: false,
    },
    { validate: validated },
  );
}

function validated(
  given: unknown,
): { success: true; value: CodeToolInput } | { success: false; error: Error } {
  // Models give null for what they leave out.
  const fields = Object.fromEntries(
    Object.entries(isPlainObject(given) ? given : {}).filter(([, value]) => value !== null),
  );
  const { code, language = "python", artifact_paths: paths = [], ...others } = fields;
  const fault = [
    typeof code !== "string" && "code must be a string",
    !LANGUAGES.includes(language as string) && `language must be one of ${LANGUAGES.join(", ")}`,
    !(Array.isArray(paths) && paths.every((path) => typeof path === "string")) &&
      "artifact_paths must be a list of strings",
    Object.keys(others).length > 0 && "the only arguments are code, language and artifact_paths",
  ].find(Boolean);
  return fault
    ? { success: false, error: new TypeError(fault) }
    : { success: true, value: fields as unknown as CodeToolInput };
}
