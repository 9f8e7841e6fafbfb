// Where a daemon listens, and whether a token may be sent there.
import { isIPv4 } from "node:net";
import { resolve } from "node:path";

export interface Address {
  /** For messages. */
  url: string;
  place: { socketPath: string } | { host: string; port: number };
  authority: string;
  /** The path under which a reverse proxy serves the daemon. */
  prefix: string;
  isTls: boolean;
  /** Nobody else can read what is sent there, or the caller has said so. */
  isConfidential: boolean;
}

const VISIBLE_ASCII = /^[!-~]+$/;
const PLAIN_BY_CHOICE = "http+insecure://";

export function unixAddress(path: string): Address {
  const socketPath = resolve(path);
  const url = `unix:${socketPath}`;
  return {
    url,
    place: { socketPath },
    authority: "localhost",
    prefix: "",
    isTls: false,
    isConfidential: true,
  };
}

/** Its errors never quote the URL, which may hold a secret. */
export function parseUrl(url: string): Address {
  if (/^unix:[^\0]+$/.test(url)) return unixAddress(url.slice("unix:".length));
  const isVouchedFor = url.startsWith(PLAIN_BY_CHOICE);
  const plain = isVouchedFor ? `http://${url.slice(PLAIN_BY_CHOICE.length)}` : url;
  if (!/^https?:\/\/[^/]/.test(plain) || !VISIBLE_ASCII.test(url) || !URL.canParse(plain)) {
    throw new TypeError("url must be http://HOST[:PORT], https://HOST[:PORT] or unix:PATH");
  }
  const parts = new URL(plain);
  if (parts.username || parts.password || parts.search || parts.hash) {
    throw new TypeError("url may hold no user, password, query or fragment: pass `token` instead");
  }
  const host = parts.hostname.replace(/^\[|\]$/g, "");
  const isTls = parts.protocol === "https:";
  const isLoopback =
    host === "localhost" || host === "::1" || (isIPv4(host) && host.startsWith("127."));
  return {
    url,
    place: { host, port: Number(parts.port || (isTls ? 443 : 80)) },
    authority: parts.host,
    prefix: parts.pathname.replace(/\/+$/, ""),
    isTls,
    isConfidential: isTls || isVouchedFor || isLoopback,
  };
}

export function expectSafeFor(token: string, address: Address): void {
  if (!VISIBLE_ASCII.test(token)) {
    throw new TypeError("token must be visible ASCII, with no space or line break, and not empty");
  }
  if (!address.isConfidential) {
    throw new TypeError(
      `a token would go to ${address.authority} in clear text: use https://, or ` +
        `${PLAIN_BY_CHOICE} where a service mesh encrypts the traffic`,
    );
  }
}
