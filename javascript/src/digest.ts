import { createHash } from "node:crypto";

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** Of the canonical form: no white space, and keys in the order of their UTF-8. */
export function jsonDigest(value: unknown): string {
  return sha256(canonical(value));
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const members = Object.entries(value)
    .map(([key, member]) => ({
      order: Buffer.from(key),
      text: `${JSON.stringify(key)}:${canonical(member)}`,
    }))
    .sort((left, right) => left.order.compare(right.order));
  return `{${members.map((member) => member.text).join(",")}}`;
}
