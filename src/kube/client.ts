import { setMaxListeners } from 'node:events';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { messageOf } from '../text/input-error.ts';
import { truncated } from '../text/words.ts';
import { ApiError, hasStatus } from './api-error.ts';
import { backoff } from './backoff.ts';
import { BodyBuffer } from './body-buffer.ts';
import type { Connection } from './connection.ts';
import { PROTOBUF, statusMessage } from './protobuf.ts';

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface CallOptions {
  readonly query?: Query;
  readonly signal?: AbortSignal;
  /** For the whole answer. For a stream, until it starts. */
  readonly timeout?: number;
  readonly buffer?: BodyBuffer;
  /** With this, protobuf is asked for. A server that answers in JSON all the same is still understood. */
  readonly fromProtobuf?: (body: Buffer) => unknown;
}

interface Call extends CallOptions {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH';
  readonly path: string;
  readonly body?: unknown;
}

export interface ClientOptions {
  /** Its first word becomes our name in managedFields. */
  readonly userAgent: string;
  /** Worth it across the internet, but not inside a cluster. */
  readonly compress?: boolean;
  /** How often a GET is tried again after a 429. */
  readonly retries?: number;
  readonly onAnswer?: (method: string, status: number) => void;
}

const DEFAULT_TIMEOUT = 15_000;
/** A removal reads from many namespaces at once, and a TLS handshake costs more than such a read. */
const MOST_IDLE = 64;

/** Joins path segments, so that no name from a cluster can change the path's meaning. */
export function apiPath(base: string, ...segments: readonly string[]): string {
  return [base, ...segments.map(encodeURIComponent)].join('/');
}

function isProtobuf({ headers }: IncomingMessage): boolean {
  return headers['content-type']?.startsWith(PROTOBUF) ?? false;
}

function refusal(response: IncomingMessage, body: Buffer): ApiError {
  let message = body.toString().trim();
  try {
    message = isProtobuf(response) ? statusMessage(body) : (JSON.parse(message).message ?? message);
  } catch {
    // A proxy's error page is not JSON, and is reported as it is.
  }
  const retryAfter = Math.min(Number(response.headers['retry-after']) || 0, 60) * 1000;
  const status = response.statusCode ?? 0;
  return new ApiError(
    status,
    `${truncated(message || (response.statusMessage ?? ''), 400)} (HTTP ${status})`,
    retryAfter,
  );
}

async function bodyOf(response: IncomingMessage, buffer = new BodyBuffer()): Promise<Buffer> {
  const body = await buffer.read(response);
  return response.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body;
}

/** Calls over one pool of kept-alive connections. Every call has a time limit, and fails with an ApiError. */
export class KubeClient {
  readonly #connection: Connection;
  readonly #options: ClientOptions;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;
  /** Hears the Date header of each answer, and how long that answer took. */
  onDate: (date: string, roundTrip: number) => void = () => {};

  constructor(connection: Connection, options: ClientOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#transport = connection.server.protocol === 'http:' ? http : https;
    this.#agent = new this.#transport.Agent({ keepAlive: true, keepAliveMsecs: 15_000, maxFreeSockets: MOST_IDLE });
  }

  async get<T>(path: string, options: CallOptions = {}): Promise<T> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.#call<T>({ ...options, method: 'GET', path });
      } catch (error) {
        if (!hasStatus(error, 429) || failures > (this.#options.retries ?? 0)) throw error;
        await sleep(backoff(failures, error));
      }
    }
  }

  /** Undefined where the object does not exist. */
  async find<T>(path: string, options: CallOptions = {}): Promise<T | undefined> {
    try {
      return await this.get<T>(path, options);
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  create<T>(path: string, body: object, options: CallOptions = {}): Promise<T> {
    return this.#call({ ...options, method: 'POST', path, body });
  }

  replace<T>(path: string, body: object, options: CallOptions = {}): Promise<T> {
    return this.#call({ ...options, method: 'PUT', path, body });
  }

  mergePatch<T>(path: string, body: object, options: CallOptions = {}): Promise<T> {
    return this.#call({ ...options, method: 'PATCH', path, body });
  }

  /** The caller reads the response to its end, or destroys it. */
  stream(path: string, options: CallOptions): Promise<IncomingMessage> {
    return this.#exchange({ ...options, method: 'GET', path }, async (response) => response);
  }

  close(): void {
    this.#agent.destroy();
  }

  #call<T>(call: Call): Promise<T> {
    return this.#exchange(call, async (response) => {
      const body = await bodyOf(response, call.buffer);
      return call.fromProtobuf && isProtobuf(response) ? call.fromProtobuf(body) : JSON.parse(body.toString());
    });
  }

  async #exchange<T>(call: Call, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const { timeout = DEFAULT_TIMEOUT } = call;
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), timeout);
    let status = 0;
    try {
      const sentAt = performance.now();
      const response = await this.#send(call, limit.signal);
      status = response.statusCode ?? 0;
      // A 5xx may be a load balancer's, with a clock of its own.
      if (status < 500) this.onDate(response.headers.date ?? '', performance.now() - sentAt);
      if (status >= 300) throw refusal(response, await bodyOf(response));
      return await read(response);
    } catch (error) {
      if (error instanceof ApiError) throw error;
      if (limit.signal.aborted) this.#dropIdleConnections();
      const cause = limit.signal.aborted
        ? `no answer within ${timeout / 1000}s`
        : messageOf(error) || (error as NodeJS.ErrnoException).code;
      throw new ApiError(0, `cannot reach ${this.#connection.server.origin}: ${cause}`);
    } finally {
      clearTimeout(timer);
      this.#options.onAnswer?.(call.method, status);
    }
  }

  /** Whatever froze one connection has probably frozen the others, and each would cost another time-out. */
  #dropIdleConnections(): void {
    for (const socket of Object.values(this.#agent.freeSockets).flat()) socket?.destroy();
  }

  async #send(call: Call, limit: AbortSignal): Promise<IncomingMessage> {
    const { method, path, query = {}, body, signal } = call;
    const { server } = this.#connection;
    // An exec plugin can hang too.
    const credentials = await new Promise<https.RequestOptions>((resolve, reject) => {
      limit.addEventListener('abort', reject);
      this.#connection.credentials().then(resolve, reject);
    });
    signal?.throwIfAborted();
    // One signal stops many calls, and one limit covers every retry. Neither is the leak that Node would warn of.
    setMaxListeners(0, limit, ...(signal ? [signal] : []));
    const search = new URLSearchParams(
      Object.entries(query).flatMap(([name, value]): [string, string][] =>
        value === undefined ? [] : [[name, String(value)]],
      ),
    );
    const headers = {
      ...credentials.headers,
      accept: call.fromProtobuf ? `${PROTOBUF}, application/json` : 'application/json',
      'user-agent': this.#options.userAgent,
      ...(this.#options.compress && !query.watch && { 'accept-encoding': 'gzip' }),
      ...(body !== undefined && {
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      }),
    };
    const target = `${server.pathname.replace(/\/$/, '')}${path}${search.size > 0 ? `?${search}` : ''}`;
    return new Promise((resolve, reject) => {
      const request = this.#transport.request(server, {
        agent: this.#agent,
        ...credentials,
        method,
        path: target,
        headers,
        signal,
      });
      limit.addEventListener('abort', () => request.destroy());
      request.on('response', resolve).on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as we reuse it. Only a read is safe to send again.
        const stale = request.reusedSocket && error.code === 'ECONNRESET' && method === 'GET' && !limit.aborted;
        if (stale) resolve(this.#send(call, limit));
        else reject(error);
      });
      request.end(body === undefined ? undefined : JSON.stringify(body));
    });
  }
}
