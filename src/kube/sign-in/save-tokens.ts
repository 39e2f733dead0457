// Writes refreshed tokens into a kubeconfig, and leaves every other byte as it was.
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, type YAMLMap } from 'yaml';
import { encodingOf } from '../../text/decode.ts';
import { type Entry, kubeconfigDocument } from '../kubeconfig.ts';
import type { Tokens } from './identity-provider.ts';

const LOCK_ATTEMPTS = 20;
const UNEDITABLE = 'its auth-provider is gone, or written in a form that cannot be edited safely';

function providerConfigIn(document: Document, user: string): YAMLMap {
  const child = (parent: unknown, key: string): unknown => {
    const node = isMap(parent) ? parent.get(key) : undefined;
    return isAlias(node) ? node.resolve(document) : node;
  };
  const users = child(document.contents, 'users');
  const entry = isSeq(users) ? users.items.find((item) => String(child(item, 'name')) === user) : undefined;
  const config = ['user', 'auth-provider', 'config'].reduce(child, entry);
  if (!isMap(config)) throw new Error(UNEDITABLE);
  return config;
}

function spliced(text: string, config: YAMLMap, key: string, value: string): string {
  const old: unknown = config.get(key, true);
  const quoted = JSON.stringify(value);
  if (isNode(old) && old.range) {
    const [start, end] = old.range;
    const isBare = isScalar(old) && old.type === 'PLAIN' && !config.flow && /^[a-z][\w.-]{15,}$/i.test(value);
    // A folded value takes in its last line end, and an empty one may touch its colon or a comment.
    const after = /\s*$/.exec(text.slice(start, end))?.[0] + (text[end] === '#' ? ' ' : '');
    const before = text[start - 1] === ':' && start === end ? ' ' : '';
    return text.slice(0, start) + before + (isBare ? value : quoted) + after + text.slice(end);
  }
  const first = config.items[0]?.key;
  const start = (isNode(first) && first.range?.[0]) || 0;
  const indent = /\r?\n[ \t]*$/.exec(text.slice(0, start))?.[0] ?? ' ';
  const field = config.flow ? `"${key}": ${quoted},` : `${key}: ${quoted}`;
  return text.slice(0, start) + field + indent + text.slice(start);
}

function withField(text: string, user: string, key: string, value: string): string {
  const document = kubeconfigDocument(text);
  if (!document) throw new Error(UNEDITABLE);
  const config = providerConfigIn(document, user);
  if (config.get(key) === value) return text;
  const edited = spliced(text, config, key, value);
  config.set(key, value);
  // Of a repeated key, the first was edited and the last counts.
  const takesEffect = config.toJS(document)[key] === value;
  if (!takesEffect || !isDeepStrictEqual(kubeconfigDocument(edited)?.toJS(), document.toJS()))
    throw new Error(UNEDITABLE);
  return edited;
}

function withTokens(bytes: Buffer, user: string, tokens: Tokens): Buffer {
  const encoding = encodingOf(bytes);
  let text = new TextDecoder(encoding, { ignoreBOM: true, fatal: true }).decode(bytes);
  for (const [key, value] of Object.entries(tokens)) text = withField(text, user, key, value);
  const encoded = Buffer.from(text, encoding === 'utf-8' ? 'utf8' : 'utf16le');
  return encoding === 'utf-16be' ? encoded.swap16() : encoded;
}

/** In one step, so that neither a crash nor a full disk leaves half a file. */
function replace(path: string, content: Buffer): void {
  const { mode, uid, gid, nlink } = fs.statSync(path);
  const draft = `${path}.${randomUUID()}`;
  fs.accessSync(path, fs.constants.W_OK);
  try {
    fs.writeFileSync(draft, content, { mode: 0o600, flush: true });
    fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    if (nlink > 1) fs.writeFileSync(path, content);
    else fs.renameSync(draft, path);
  } catch (error) {
    // Another's file, or one that is mounted by itself, can only be written in place.
    if (!['EPERM', 'EACCES', 'EBUSY'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    fs.writeFileSync(path, content);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Takes the lock file that kubectl takes. */
async function lock(path: string): Promise<void> {
  for (let attempts = 1; ; attempts++) {
    try {
      return fs.writeFileSync(path, '', { flag: 'wx' });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      if (attempts === LOCK_ATTEMPTS) throw new Error(`${path} is in the way; delete it if no kubectl is running`);
      await sleep(50);
    }
  }
}

export async function saveTokens({ name, file }: Entry, tokens: Tokens): Promise<void> {
  if (!fs.statSync(file).isFile()) throw new Error('it is not a regular file');
  await lock(`${file}.lock`);
  try {
    replace(fs.realpathSync(file), withTokens(fs.readFileSync(file), name, tokens));
  } finally {
    fs.rmSync(`${file}.lock`, { force: true });
  }
}
