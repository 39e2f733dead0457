import { type Document, isMap, isNode, isScalar, LineCounter, parseAllDocuments } from 'yaml';
import type * as z from 'zod';
import { messageOf } from '../text/input-error.ts';
import { listed, truncated } from '../text/words.ts';
import { type Policy, policyJsonSchema, policySchema } from './schema.ts';
import { policyWarnings, type Remark } from './warnings.ts';

export const POLICY_KEY = 'policy.yaml';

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

export function parsePolicy(text: string, source: string): PolicyReading {
  const lineCounter = new LineCounter();
  const at = (offset: number): string => `${source}:${lineCounter.linePos(offset).line}`;
  const refuse = (...problems: string[]): PolicyReading => ({ ok: false, problems });

  const documents = parseAllDocuments(text, { lineCounter, prettyErrors: false, merge: true });
  const syntaxError = documents.flatMap(({ errors }) => errors)[0];
  if (syntaxError) return refuse(`${at(syntaxError.pos[0])}: not valid YAML: ${syntaxError.message}`);
  const [document, second] = documents.filter(({ contents }) => !isScalar(contents) || contents.value !== null);
  // The defaults remove taints, so a file that was cut to nothing must not select them.
  if (!document) return refuse(`${source}: the policy is empty; for the defaults, write "kind: Policy"`);
  if (second) return refuse(`${at(offsetOf(second, []))}: a second YAML document starts here; a policy is one`);

  let data: unknown;
  try {
    data = document.toJS();
  } catch (error) {
    return refuse(`${source}: not valid YAML: ${messageOf(error)}`);
  }
  const located = ({ path, text }: Remark): string =>
    [at(offsetOf(document, path)), dotted(path), text].filter(Boolean).join(': ');
  const result = policySchema.safeParse(data, { error: expectation });
  if (!result.success) return refuse(...result.error.issues.flatMap((issue) => remarksOn(issue, data)).map(located));
  return { ok: true, policy: result.data, warnings: policyWarnings(result.data).map(located) };
}
