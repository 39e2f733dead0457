// What every way of signing in is given, and what it gives back.
import { createSecureContext } from 'node:tls';
import type { Entry } from '../kubeconfig.ts';
import type { ClusterFields } from '../kubeconfig-fields.ts';

export interface Setting {
  /** The kubeconfig's user. */
  readonly entry: Entry;
  readonly cluster: ClusterFields;
  authority(): string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly closed: AbortSignal;
  /** How long a plugin or an identity provider may take. */
  readonly limit: number | undefined;
  /** A plugin can neither prompt nor print. */
  readonly silent?: boolean;
}

export interface Proof {
  readonly authorization?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly discard?: () => void;
}

export interface Method {
  /** Follows "does not accept" and "still waiting for". */
  readonly description: string;
  /** What to do when the server rejects it. */
  readonly advice: string;
  /** A failure's message is shown as it is, so it must quote no secret. */
  proof(): Proof | Promise<Proof>;
}

export function bearer(token: string, source: string): string {
  const trimmed = token.trim();
  if (/^[ -~]+$/.test(trimmed)) return `Bearer ${trimmed}`;
  throw new Error(`${source} ${trimmed ? 'holds a line break or another character that no token has' : 'is empty'}`);
}

/** Otherwise a bad pair shows only on connecting, and reads as a fault of the network. */
export function checkKeyPair({ cert, key }: Proof, source: string): void {
  if (!cert || !key) throw new Error(`${source} has ${cert ? 'a certificate but no key' : 'a key but no certificate'}`);
  try {
    createSecureContext({ cert, key });
  } catch {
    throw new Error(`${source} has a certificate and key that are damaged, encrypted or not a pair`);
  }
}
