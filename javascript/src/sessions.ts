// Opens, finds and lists a gate's sessions.
import { meets } from "./arguments.js";
import type { Client } from "./client.js";
import { jsonDigest } from "./digest.js";
import type { Endpoint } from "./endpoint.js";
import { GateError, SessionEndedError } from "./errors.js";
import type { components } from "./openapi.js";
import { post, type Request, type Settings } from "./request.js";
import { isResult } from "./result.js";
import { destroySession, readInfo, Session, SESSION_ID, sessionRequest } from "./session.js";
import type { Abortable, Refusal, SessionInfo } from "./types.js";
import { type Answer, replyVerifier } from "./verify.js";

type Opened = components["schemas"]["SessionAnswer"];
type Listed = components["schemas"]["SessionList"];

const verifiedOpening = replyVerifier(readInfo, [201]);
const verifiedInfo = replyVerifier(readInfo);
const verifiedList = replyVerifier((sent: Listed) => ({ ...sent, sessions: [...sent.sessions] }));

export async function openSession(
  client: Client,
  { functions, signal, ...settings }: Settings,
): Promise<Session> {
  signal?.throwIfAborted();
  // Hanging up on an abort could lose the id of a session that is open already.
  const opening = requestSession(client, settings, functions);
  if (!signal) return opening;
  const ownSignal = AbortSignal.any([signal]);
  return new Promise((resolve, reject) => {
    const giveUp = (): void => {
      reject(signal.reason);
      // If this fails, the daemon ends the session when it has been idle.
      opening.then((late) => late.close()).catch(() => undefined);
    };
    ownSignal.addEventListener("abort", giveUp);
    opening.finally(() => ownSignal.removeEventListener("abort", giveUp)).then(resolve, reject);
  });
}

function requestSession(
  client: Client,
  settings: Settings,
  functions: Settings["functions"],
): Promise<Session> {
  return client.demand<Session>({}, (call) => {
    const request = { ...post("/v1/sessions", {}, settings), language: "python" };
    return client.onAny(async (endpoint) => {
      let opened: string | undefined;
      const verify: typeof verifiedOpening = (sent, answer) => {
        opened = sessionOpenedBy(answer);
        return verifiedOpening(sent, answer);
      };
      try {
        const reply = await endpoint.ask(request, verify, call);
        return isResult(reply)
          ? reply
          : new Session(client, endpoint, reply.session, { isOwned: true, functions });
      } catch (error) {
        if (opened !== undefined)
          await Promise.allSettled([destroySession(client, endpoint, opened)]);
        throw error;
      }
    });
  });
}

export async function attachSession(
  client: Client,
  id: string,
  options: Abortable,
): Promise<Session> {
  if (typeof id !== "string" || !SESSION_ID.test(id))
    throw new TypeError("id must be a session's id");
  const errors: GateError[] = [];
  for (const endpoint of client.endpoints) {
    const reply = await client
      .demand<Opened>(options, (call) =>
        endpoint.ask(sessionRequest(id, "GET"), verifiedInfo, call),
      )
      .catch((error: unknown) => {
        if (!(error instanceof GateError)) throw error;
        errors.push(error);
      });
    if (!reply) continue;
    expectAsStrict(reply.session, client);
    return new Session(client, endpoint, reply.session, { isOwned: false });
  }
  // The session has ended only if every daemon says so.
  throw errors.find((error) => !(error instanceof SessionEndedError)) ?? errors[0];
}

export async function listSessions(client: Client, options: Abortable): Promise<SessionInfo[]> {
  const request: Request = { method: "GET", path: "/v1/sessions" };
  const list = (endpoint: Endpoint): Promise<Listed> =>
    client.demand<Listed>(options, (call) => endpoint.ask(request, verifiedList, call));
  const lists = await Promise.all(client.endpoints.map(list));
  if (lists.some((each) => each.only_this_replica)) {
    process.emitWarning(
      "importgate: a replica lists only its own sessions, so some may be missing",
    );
  }
  // Two URLs may lead to one daemon.
  const byId = new Map(lists.flatMap((each) => each.sessions).map((info) => [info.id, info]));
  return [...byId.values()].sort(
    (left, right) => Date.parse(left.expires_at) - Date.parse(right.expires_at),
  );
}

// A session's isolation and policy are fixed, so they must satisfy the attaching gate.
function expectAsStrict(info: SessionInfo, { floor, policy }: Client): void {
  const refuse = (reason: Refusal["reason"], message: string): never => {
    throw new GateError(message, { reason, message });
  };
  if (!meets(info.isolation, floor))
    refuse("isolation", `the session's isolation is below this gate's floor, '${floor}'`);
  if (policy !== undefined && info.request_policy_sha256 !== jsonDigest(policy)) {
    refuse(
      "policy",
      "the session was not opened with this gate's policy, which cannot be added later: " +
        "open it with the same policy, or attach through a gate that has none",
    );
  }
}

// The session that an unverified answer names, unless the answer is a replay of another's.
function sessionOpenedBy(answer: Answer): string | undefined {
  try {
    const { session, record } = answer.json() as Opened;
    const isOurs = record.http.nonce === answer.nonce && record.session === session.id;
    return isOurs && SESSION_ID.test(session.id) ? session.id : undefined;
  } catch {
    return undefined;
  }
}
