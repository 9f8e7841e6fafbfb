// The browser's local storage, as JSON. It throws when it is full or turned off; these do not.

const PREFIX = "importgate.";

function attempt<T>(action: () => T, fallback: T): T {
  try {
    return action();
  } catch {
    return fallback;
  }
}

/** Empty if there is no such object. */
export function readStored(key: string): Record<string, unknown> {
  return attempt(() => ({ ...JSON.parse(localStorage.getItem(PREFIX + key) ?? "{}") }), {});
}

/** False if the browser would not keep it. */
export function store(key: string, value: object): boolean {
  return attempt(() => {
    localStorage.setItem(PREFIX + key, JSON.stringify(value));
    return true;
  }, false);
}

export function removeStored(key: string): void {
  attempt(() => localStorage.removeItem(PREFIX + key), undefined);
}

export function storedKeys(start: string): string[] {
  return attempt(() => Object.keys(localStorage), [])
    .filter((key) => key.startsWith(PREFIX + start))
    .map((key) => key.slice(PREFIX.length));
}

export function uniqueId(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}
