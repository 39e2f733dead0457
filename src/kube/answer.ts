// Reads what the API server answered.
import type { IncomingMessage } from 'node:http';
import { gunzipSync } from 'node:zlib';
import { truncated } from '../text/words.ts';
import { ApiError, SignInError } from './api-error.ts';
import { BodyBuffer } from './body-buffer.ts';
import { PROTOBUF, statusMessage } from './protobuf.ts';

export function isProtobuf({ headers }: IncomingMessage): boolean {
  return headers['content-type']?.startsWith(PROTOBUF) ?? false;
}

export function refusal(response: IncomingMessage, body: Buffer): ApiError {
  let message = body.toString().trim();
  try {
    message = isProtobuf(response) ? statusMessage(body) : (JSON.parse(message).message ?? message);
  } catch {
    // A proxy's error page is not JSON, and is reported as it is.
  }
  const retryAfter = Math.min(Number(response.headers['retry-after']) || 0, 60) * 1000;
  const status = response.statusCode ?? 0;
  const told = `${truncated(message || (response.statusMessage ?? ''), 400)} (HTTP ${status})`;
  // As a plain 403, it would be taken for a right that the impersonated user lacks.
  if (status === 403 && told.includes(' cannot impersonate ')) return new SignInError('', told);
  return new ApiError(status, told, retryAfter);
}

export async function bodyOf(response: IncomingMessage, buffer = new BodyBuffer()): Promise<Buffer> {
  const body = await buffer.read(response);
  return response.headers['content-encoding'] === 'gzip' ? gunzipSync(body) : body;
}
