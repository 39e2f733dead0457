import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import type * as z from 'zod';
import { noBreakSpaceHint } from '../text/decode.ts';
import { messageOf } from '../text/input-error.ts';
import { withoutSurroundingNoise } from '../text/terminal-noise.ts';
import { listed, truncated } from '../text/words.ts';
import { type Policy, policyJsonSchema, policySchema } from './schema.ts';
import { policyWarnings, type Remark } from './warnings.ts';

export const POLICY_KEY = 'policy.yaml';
/** As --policy-configmap takes it. */
export const CONFIG_MAP_NAME = /^([a-z0-9-]+)\/([a-z0-9.-]+)$/;

/** Problems and warnings read "source:line: path: text". */
export type PolicyReading =
  | { readonly ok: true; readonly policy: Policy; readonly warnings: readonly string[] }
  | { readonly ok: false; readonly problems: readonly string[] };

const TYPE_NAMES: Readonly<Record<string, string>> = {
  object: 'a mapping of fields',
  record: 'a mapping',
  array: 'a list',
  boolean: 'true or false',
  string: 'a string (put it in quotes)',
  number: 'a number',
};

function expectation(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type') return issue.input === undefined ? 'a value' : TYPE_NAMES[issue.expected];
  if (issue.code === 'invalid_value') return listed(issue.values.map(String), 9, 'or');
  return undefined;
}

interface SchemaNode {
  readonly properties?: Readonly<Record<string, SchemaNode>>;
  readonly items?: SchemaNode;
}

function fieldsAt(path: readonly PropertyKey[]): string[] {
  const schema = path.reduce<SchemaNode | undefined>(
    (node, step) => (typeof step === 'number' ? node?.items : node?.properties?.[String(step)]),
    policyJsonSchema(),
  );
  return Object.keys(schema?.properties ?? {});
}

function remarksOn(issue: z.core.$ZodIssue, data: unknown): Remark[] {
  if (issue.code === 'unrecognized_keys') {
    const text = `unknown field; the fields here are ${listed(fieldsAt(issue.path), 20)}`;
    return issue.keys.map((key) => ({ path: [...issue.path, key], text }));
  }
  const value = issue.path.reduce((parent, step) => (parent as Record<PropertyKey, unknown> | undefined)?.[step], data);
  const found =
    value === undefined ? 'missing' : `found ${value === null ? 'nothing' : truncated(JSON.stringify(value), 60)}`;
  return [{ path: issue.path, text: `${found}; expected ${issue.message}` }];
}

/** Where the field is written or, if it is not, the nearest thing that holds it. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  if (path.length === 0) return document.contents?.range?.[0] ?? 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === String(path.at(-1)))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}

function dotted(path: readonly PropertyKey[]): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`))
    .join('')
    .replace(/^\./, '');
}

/** Names a line of the text being read, or with no line the text as a whole. */
type Locator = (line?: number) => string;

const refuse = (...problems: string[]): PolicyReading => ({ ok: false, problems });

/** Those in a manifest of one or more objects, or in a List. */
function configMapsIn(documents: readonly Document[]): YAMLMap[] {
  return documents
    .flatMap((document) => {
      const items = document.get('items');
      return isSeq(items) ? items.items : document.contents;
    })
    .filter((node): node is YAMLMap => isMap(node) && node.get('kind') === 'ConfigMap');
}

function unwrap(configMaps: readonly YAMLMap[], lineOf: (offset: number) => number, where: Locator): PolicyReading {
  const lineOfNode = (node: YAMLMap | Scalar | undefined): number => lineOf(node?.range?.[0] ?? 0);
  const [policy, second] = configMaps.map((map) => map.getIn(['data', POLICY_KEY], true)).filter(isScalar);
  if (!policy)
    return refuse(`${where(lineOfNode(configMaps[0]))}: this ConfigMap has no text under data.${POLICY_KEY}`);
  if (second) return refuse(`${where(lineOfNode(second))}: a second ConfigMap has a ${POLICY_KEY}; give only one`);
  const start = lineOfNode(policy);
  // Only under "|" does each line of the policy have a line of the file to itself.
  return readPolicy(String(policy.value ?? ''), (line) => {
    if (line === undefined) return where(start);
    return policy.type === 'BLOCK_LITERAL' ? where(start + line) : `${where(start)}: line ${line} of ${POLICY_KEY}`;
  });
}

function readPolicy(text: string, where: Locator): PolicyReading {
  const lineCounter = new LineCounter();
  const lineOf = (offset: number): number => lineCounter.linePos(offset).line;
  const at = (offset: number): string => where(lineOf(offset));

  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, merge: true });
  const syntaxError = documents.flatMap(({ errors }) => errors)[0];
  if (syntaxError)
    return refuse(`${at(syntaxError.pos[0])}: not valid YAML: ${syntaxError.message}${noBreakSpaceHint(text)}`);
  const configMaps = configMapsIn(documents);
  if (configMaps.length > 0) return unwrap(configMaps, lineOf, where);
  const [document, second] = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  // The defaults remove taints, so a file that was cut to nothing must not select them.
  if (!document) return refuse(`${where()}: the policy is empty; for the defaults, write "kind: Policy"`);
  if (second) return refuse(`${at(offsetOf(second, []))}: a second YAML document starts here; a policy is one`);

  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    return refuse(`${where()}: not valid YAML: ${messageOf(error)}`);
  }
  const located = ({ path, text }: Remark): string =>
    [at(offsetOf(document, path)), dotted(path), text].filter(Boolean).join(': ');
  const result = policySchema.safeParse(data, { error: expectation });
  if (!result.success) return refuse(...result.error.issues.flatMap((issue) => remarksOn(issue, data)).map(located));
  return { ok: true, policy: result.data, warnings: policyWarnings(result.data).map(located) };
}

/** The text is a policy, or the manifest of a ConfigMap that holds one. */
export function parsePolicy(text: string, source: string): PolicyReading {
  return readPolicy(withoutSurroundingNoise(text), (line) => (line === undefined ? source : `${source}:${line}`));
}
