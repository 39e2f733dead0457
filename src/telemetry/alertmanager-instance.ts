import { readFileSync } from 'node:fs';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { ApiError } from '../kube/api-error.ts';
import type { Clock } from '../kube/clock.ts';
import { InputError, messageOf } from '../text/input-error.ts';
import { truncated } from '../text/words.ts';

/** Each is read for every request, so that a rotated one needs no restart. */
export interface CredentialFiles {
  readonly caFile?: string;
  readonly certFile?: string;
  readonly keyFile?: string;
  readonly tokenFile?: string;
}

const TIMEOUT = 10_000;
const ALERTS_PATH = '/api/v2/alerts';

function read(flag: string, path: string | undefined): string | undefined {
  if (path === undefined) return undefined;
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new InputError(`cannot read --alertmanager-${flag}-file: ${messageOf(error)}`);
  }
}

function credentials(files: CredentialFiles): https.RequestOptions {
  const [ca, cert, key] = [read('ca', files.caFile), read('cert', files.certFile), read('key', files.keyFile)];
  const token = read('token', files.tokenFile)?.trim();
  if ((cert === undefined) !== (key === undefined)) {
    throw new InputError('--alertmanager-cert-file and --alertmanager-key-file must be given together');
  }
  if (ca !== undefined && !ca.includes('CERTIFICATE-----')) {
    throw new InputError(`--alertmanager-ca-file ${files.caFile} holds no PEM certificate`);
  }
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw new InputError(`--alertmanager-token-file ${files.tokenFile} must hold one token and nothing else`);
  }
  try {
    if (cert !== undefined) createSecureContext({ cert, key });
  } catch (error) {
    throw new InputError(
      `--alertmanager-cert-file and --alertmanager-key-file are not a PEM pair: ${messageOf(error)}`,
    );
  }
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) };
  return { ca, cert, key, headers };
}

/** One Alertmanager, reached through its v2 API. */
export class AlertmanagerInstance {
  /** Its address without any password, for logs and metrics. */
  readonly name: string;
  readonly #url: URL;
  readonly #files: CredentialFiles;
  readonly #clock: Clock;

  constructor(address: string, files: CredentialFiles, clock: Clock) {
    if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
      const shown = address.replace(/[^/]*@/, '');
      throw new InputError(`--alertmanager-url "${shown}" is not a URL such as http://alertmanager.monitoring:9093`);
    }
    this.#url = new URL(address);
    const prefix = this.#url.pathname.replace(/(\/api\/v2(\/alerts)?)?\/*$/, '');
    this.#url.pathname = prefix + ALERTS_PATH;
    this.name = this.#url.origin + prefix;
    this.#files = files;
    this.#clock = clock;
    credentials(files);
  }

  async post(alerts: readonly object[], signal: AbortSignal): Promise<void> {
    const transport = this.#url.protocol === 'https:' ? https : http;
    const request = transport.request(this.#url, { ...credentials(this.#files), method: 'POST', agent: false, signal });
    const cancel = this.#clock.after(TIMEOUT, () => request.destroy(new Error(`no answer within ${TIMEOUT / 1000}s`)));
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('response', resolve).on('error', reject).end(JSON.stringify(alerts));
      });
      const answer = (await text(response)).trim() || (response.statusMessage ?? '');
      const status = response.statusCode ?? 0;
      if (status >= 300) throw new ApiError(status, `${truncated(answer, 400)} (HTTP ${status})`);
    } finally {
      cancel();
    }
  }
}
