// RFC 6902 operations, built so that they apply to the document that they were made for.
import {
  compileJSONPointer,
  existsIn,
  getIn,
  immutableJSONPatch,
  type JSONPatchOperation,
  parseJSONPointer,
} from 'immutable-json-patch';

export type Patch = readonly JSONPatchOperation[];
export type Path = readonly (string | number)[];

function pointer(path: Path): string {
  return compileJSONPointer(path.map(String));
}

/** `add` needs a parent, so the value is wrapped in whichever of its parents are missing. */
export function setAt(document: unknown, path: Path, value: unknown): JSONPatchOperation {
  const parent = path.slice(0, -1);
  if (parent.length === 0 || getIn(document, parent.map(String))) return { op: 'add', path: pointer(path), value };
  return setAt(document, parent, { [String(path.at(-1))]: value });
}

export function appendAt(document: unknown, path: Path, value: unknown): JSONPatchOperation {
  return Array.isArray(getIn(document, path.map(String)))
    ? { op: 'add', path: `${pointer(path)}/-`, value }
    : setAt(document, path, [value]);
}

export function replaceAt(path: Path, value: unknown): JSONPatchOperation {
  return { op: 'replace', path: pointer(path), value };
}

/** Nothing, where there is nothing to remove. */
export function removeAt(document: unknown, path: Path): Patch {
  return existsIn(document, path.map(String)) ? [{ op: 'remove', path: pointer(path) }] : [];
}

/** To the API server, a field that is absent is null. */
export function stillAbsent({ path }: JSONPatchOperation): JSONPatchOperation {
  return { op: 'test', path, value: null };
}

/** Fails on an object that has been made again under the same name. A manifest has no UID to test. */
export function sparesNamesake(uid: string): Patch {
  return uid ? [{ op: 'test', path: '/metadata/uid', value: uid }] : [];
}

/** The patch, made to fail if a value that it replaces or removes has changed. A whole object is too long to test. */
export function guarded(original: unknown, patch: Patch): Patch {
  let document = original;
  return patch.flatMap((operation): Patch => {
    const tests = [operation.path, `${operation.path}/key`].flatMap((path): Patch => {
      const value = getIn(document, parseJSONPointer(path));
      return typeof value === 'string' || typeof value === 'number' ? [{ op: 'test', path, value }] : [];
    });
    // A new list would take the place of one that someone has made since.
    const startsList = operation.op === 'add' && operation.path === '/tolerations';
    document = immutableJSONPatch(document, [operation]);
    return [...tests, ...(startsList ? [stillAbsent(operation)] : []), operation];
  });
}

export function under(prefix: string, patch: Patch): Patch {
  return patch.map((operation) => ({ ...operation, path: prefix + operation.path }));
}
