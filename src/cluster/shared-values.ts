// The pods of a workload repeat their labels, requests and owner. Keeping one copy of each saves most of
// the memory, and lets a caller remember an answer by the object's identity.
const MOST_ENTRIES = 20_000;

const strings = new Map<string, string>();
const values = new Map<string, unknown>();

function remembered<T>(pool: Map<string, T>, key: string, value: T): T {
  const known = pool.get(key);
  if (known !== undefined) return known;
  // Starting again loses only some sharing, and bounds the pool however many objects come and go.
  if (pool.size >= MOST_ENTRIES) pool.clear();
  pool.set(key, value);
  return value;
}

export function sharedString<T extends string | undefined>(text: T): T {
  return text === undefined ? text : (remembered(strings, text, text) as T);
}

/** The value must be plain JSON data, and is never to be changed afterwards. */
export function shared<T extends object | undefined>(value: T): T {
  return value === undefined ? value : (remembered(values, JSON.stringify(value), value) as T);
}
