// The fields of a kubeconfig's entries.
import { readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import * as z from 'zod';
import { decodeText } from '../text/decode.ts';

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
/** To kubectl, an empty value is an absent one. */
export const optionalText = text.nullish().transform((value) => value || undefined);
const texts = z.array(text).nullish();
/** kubectl reads YAML 1.1, where `yes` is true. */
const flag = optionalText.transform((value) => /^(true|y|yes|on)$/i.test(value ?? ''));

export const contextFields = z.object({ cluster: optionalText, user: optionalText, namespace: optionalText });

export const clusterFields = z.object({
  server: optionalText,
  'certificate-authority': optionalText,
  'certificate-authority-data': optionalText,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': optionalText,
  'proxy-url': optionalText,
  'disable-compression': flag,
  extensions: z.array(z.looseObject({ name: optionalText })).nullish(),
});

const execFields = z.object({
  apiVersion: optionalText,
  command: optionalText,
  args: texts,
  env: z.array(z.object({ name: text, value: optionalText })).nullish(),
  installHint: optionalText,
  interactiveMode: optionalText,
  provideClusterInfo: flag,
});

export const userFields = z.object({
  token: optionalText,
  tokenFile: optionalText,
  'token-file': optionalText,
  username: optionalText,
  password: optionalText,
  'client-certificate': optionalText,
  'client-certificate-data': optionalText,
  'client-key': optionalText,
  'client-key-data': optionalText,
  as: optionalText,
  'as-uid': optionalText,
  'as-groups': texts,
  'as-user-extra': z.record(z.string(), texts).nullish(),
  exec: execFields.nullish(),
  'auth-provider': z.object({ name: optionalText, config: z.record(z.string(), optionalText).nullish() }).nullish(),
});

export type ClusterFields = z.output<typeof clusterFields>;
export type UserFields = z.output<typeof userFields>;
export type ExecFields = z.output<typeof execFields>;
export type ProviderConfig = Readonly<Record<string, string | undefined>>;

/** A failure names the field and never its value, which may be a secret. */
export function checked<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const expected = issue?.code === 'invalid_type' ? issue.expected : 'text';
  const shape = { array: 'a list', object: 'a mapping', record: 'a mapping' }[expected as string] ?? 'text';
  throw new Error(`${issue?.path.join('.') || 'the content'} must be ${shape}`);
}

export function besideFile(kubeconfig: string, path: string): string {
  return resolve(dirname(kubeconfig), path);
}

/** A certificate or key, given as a path in the field or as base64 in its `-data` twin. */
export function pemOf<Field extends string>(
  kubeconfig: string,
  fields: Readonly<Partial<Record<NoInfer<Field | `${Field}-data`>, string>>>,
  field: Field,
): string | undefined {
  const path = fields[field];
  const data = fields[`${field}-data`];
  const bytes = path ? readFileSync(besideFile(kubeconfig, path)) : data && Buffer.from(data, 'base64');
  if (!bytes) return undefined;
  const pem = decodeText(bytes);
  if (!pem.includes('-----BEGIN ')) throw new Error(`${path ? `${field} ${path}` : `${field}-data`} holds no PEM data`);
  return pem;
}
