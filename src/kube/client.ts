import { setMaxListeners } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { messageOf } from '../text/input-error.ts';
import { bodyOf, isProtobuf, refusal } from './answer.ts';
import { ApiError, hasStatus } from './api-error.ts';
import { backoff } from './backoff.ts';
import type { BodyBuffer } from './body-buffer.ts';
import { LONGEST_TIMER, systemClock } from './clock.ts';
import type { Connection, Credentials } from './connection.ts';
import { PROTOBUF } from './protobuf.ts';
import { routeName, Transport } from './transport.ts';
import { unlessAborted } from './unless-aborted.ts';

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface CallOptions {
  readonly query?: Query;
  readonly signal?: AbortSignal;
  /** For the whole answer. For a stream, until it starts. `--request-timeout` can only shorten it. */
  readonly timeout?: number;
  /** The answer may be a page of a list, so the usual time limit is longer. */
  readonly large?: boolean;
  /** How long a GET waits out 429s, in place of the client's `patience`. */
  readonly patience?: number;
  readonly buffer?: BodyBuffer;
  /** With this, protobuf is asked for. A server that answers in JSON all the same is still understood. */
  readonly fromProtobuf?: (body: Buffer) => unknown;
  /** Takes the place of `fromProtobuf`, for an answer that may be too large to hold. JSON will then not do. */
  readonly followProtobuf?: (body: IncomingMessage) => Promise<unknown>;
}

interface Call extends CallOptions {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH';
  readonly path: string;
  readonly body?: unknown;
  /** The server has rejected its credentials once. */
  readonly wasRejected?: boolean;
}

export interface ClientOptions {
  /** Its first word becomes our name in managedFields. */
  readonly userAgent: string;
  /** Worth it across the internet, but not inside a cluster. */
  readonly compress?: boolean;
  /** How often a GET is tried again after a 429. */
  readonly retries?: number;
  /** After those, it is tried again as long as the next try begins this soon after the first. */
  readonly patience?: number;
  readonly onAnswer?: (method: string, status: number) => void;
}

const DEFAULT_TIMEOUT = 15_000;
const LARGE_TIMEOUT = 60_000;
/** Where a server sheds a share of all calls, a longer wait does not improve the odds. */
const LONGEST_PATIENT_BACKOFF = 1000;

/** Joins path segments, so that no name from a cluster can change the path's meaning. */
export function apiPath(base: string, ...segments: readonly string[]): string {
  return [base, ...segments.map(encodeURIComponent)].join('/');
}

function timeoutOf({ timeout, large }: Call, requested: number | undefined): number {
  if (requested === undefined) return timeout ?? (large ? LARGE_TIMEOUT : DEFAULT_TIMEOUT);
  return Math.min(requested || LONGEST_TIMER, timeout ?? LONGEST_TIMER, LONGEST_TIMER);
}

/** Calls over one pool of kept-alive connections. Every call has a time limit, and fails with an ApiError. */
export class KubeClient {
  readonly #connection: Connection;
  readonly #options: ClientOptions;
  readonly #transport: Transport;
  /** Hears the Date header of each answer, and how long that answer took. */
  onDate: (date: string, roundTrip: number) => void = () => {};

  constructor(connection: Connection, options: ClientOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#transport = new Transport(connection);
  }

  async get<T>(path: string, options: CallOptions = {}): Promise<T> {
    const { retries = 0, patience = 0 } = this.#options;
    const deadline = performance.now() + (options.patience ?? patience);
    for (let failures = 1; ; failures++) {
      try {
        return await this.#call<T>({ ...options, method: 'GET', path });
      } catch (error) {
        const hasRetryLeft = failures <= retries;
        const delay = backoff(failures, error, hasRetryLeft ? undefined : LONGEST_PATIENT_BACKOFF);
        if (!hasStatus(error, 429) || !(hasRetryLeft || performance.now() + delay < deadline)) throw error;
        // Once the signal has aborted, the next try fails as any aborted call does.
        await systemClock.sleep(delay, options.signal);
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
    this.#connection.close();
    this.#transport.close();
  }

  #call<T>(call: Call): Promise<T> {
    return this.#exchange(call, async (response) => {
      if (call.followProtobuf) return call.followProtobuf(response);
      const body = await bodyOf(response, call.buffer);
      return call.fromProtobuf && isProtobuf(response) ? call.fromProtobuf(body) : JSON.parse(body.toString());
    });
  }

  async #exchange<T>(call: Call, read: (response: IncomingMessage) => Promise<T>): Promise<T> {
    const connection = this.#connection;
    // The time that a person takes to log in is not the server's.
    let credentials = connection.attended ? await connection.credentials() : undefined;
    const timeout = timeoutOf(call, connection.requestTimeout);
    const limit = new AbortController();
    const timer = setTimeout(() => limit.abort(), timeout);
    let status = 0;
    try {
      // One signal stops many calls, and one limit covers every retry. Neither is the leak that Node would warn of.
      setMaxListeners(0, limit.signal, ...(call.signal ? [call.signal] : []));
      credentials ??= await unlessAborted(connection.credentials(), limit.signal, call.signal);
      const sentAt = performance.now();
      const response = await unlessAborted(this.#send(call, credentials, limit.signal), limit.signal, call.signal);
      status = response.statusCode ?? 0;
      // A 5xx may be a load balancer's, with a clock of its own.
      if (status < 500) this.onDate(response.headers.date ?? '', performance.now() - sentAt);
      if (status < 300) return await read(response);
      const body = await bodyOf(response);
      if (status !== 401) throw refusal(response, body);
      if (!credentials.discard || call.wasRejected) throw connection.signInFailure('rejected');
      credentials.discard();
    } catch (error) {
      if (error instanceof ApiError) throw error;
      if (!credentials) throw connection.signInFailure('unfinished');
      if (limit.signal.aborted) this.#transport.dropIdleConnections();
      const cause = limit.signal.aborted ? `no answer within ${timeout / 1000}s` : messageOf(error);
      throw new ApiError(0, `cannot reach ${routeName(connection)}: ${cause}`);
    } finally {
      clearTimeout(timer);
      this.#options.onAnswer?.(call.method, status);
    }
    // Even a write is safe to send again, since the server did nothing with it.
    return this.#exchange({ ...call, wasRejected: true }, read);
  }

  async #send(call: Call, credentials: Credentials, limit: AbortSignal): Promise<IncomingMessage> {
    const { method, path, query = {}, body, signal } = call;
    const { server, mayCompress } = this.#connection;
    const { ca, cert, key } = credentials;
    signal?.throwIfAborted();
    const search = new URLSearchParams(
      Object.entries(query).flatMap(([name, value]): [string, string][] =>
        value === undefined ? [] : [[name, String(value)]],
      ),
    );
    const headers = {
      ...credentials.headers,
      accept: (call.fromProtobuf ?? call.followProtobuf) ? `${PROTOBUF}, application/json` : 'application/json',
      'user-agent': this.#options.userAgent,
      ...(this.#options.compress &&
        mayCompress &&
        !query.watch &&
        !call.followProtobuf && { 'accept-encoding': 'gzip' }),
      ...(body !== undefined && {
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      }),
    };
    const target = `${server.pathname.replace(/\/$/, '')}${path}${search.size > 0 ? `?${search}` : ''}`;
    return new Promise((resolve, reject) => {
      const request = this.#transport.request({ ca, cert, key, method, path: target, headers, signal });
      limit.addEventListener('abort', () => request.destroy());
      request.on('response', resolve).on('error', (error: NodeJS.ErrnoException) => {
        // The server may close an idle connection just as we reuse it. Only a read is safe to send again.
        const stale = request.reusedSocket && error.code === 'ECONNRESET' && method === 'GET' && !limit.aborted;
        if (stale) resolve(this.#send(call, credentials, limit));
        else reject(error);
      });
      // With a string, Node would encode the headers as UTF-8 a second time.
      request.end(body === undefined ? undefined : Buffer.from(JSON.stringify(body)));
    });
  }
}
