// The built-in policies, from the same files that the analyzer is built with.
import agent from "../../policies/agent.toml";
import calculator from "../../policies/calculator.toml";
import dataScience from "../../policies/data-science.toml";
import denylist from "../../policies/denylist.toml";
import lint from "../../policies/lint.toml";
import none from "../../policies/none.toml";
import standard from "../../policies/standard.toml";

export interface BuiltIn {
  summary: string;
  toml: string;
}

export const BUILT_INS = new Map<string, BuiltIn>([
  [
    "agent",
    {
      summary:
        "For code that a model writes. It denies processes, raw sockets, native code and unpickling.",
      toml: agent,
    },
  ],
  [
    "standard",
    {
      summary: "The default. It allows the parts of the standard library that only compute.",
      toml: standard,
    },
  ],
  [
    "data-science",
    {
      summary: "It adds NumPy, pandas, plotting and file handling to `standard`.",
      toml: dataScience,
    },
  ],
  ["calculator", { summary: "It allows only `json`, `math` and `statistics`.", toml: calculator }],
  [
    "denylist",
    {
      summary: "It denies `os` and the well-known ways to reach processes and the network.",
      toml: denylist,
    },
  ],
  ["lint", { summary: "For repositories. It refuses nothing until you deny it.", toml: lint }],
  ["none", { summary: "It allows every import. The sandbox still holds.", toml: none }],
]);

/** A top-level string of a built-in policy, or else of the policy that it extends. */
export function builtInValue(name: string, key: string): string | undefined {
  const [topLevel = ""] = BUILT_INS.get(name)?.toml.split(/^\[/m) ?? [];
  const valueOf = (wanted: string) => topLevel.match(new RegExp(`^${wanted} = "(.*)"`, "m"))?.[1];
  const parent = valueOf("extends");
  return valueOf(key) ?? (parent && builtInValue(parent, key));
}
