import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { createLogger } from '../../../src/telemetry/logger.ts';

test('a log that nobody reads takes bounded memory, and then says how much it dropped', async () => {
  const output = new PassThrough();
  const logger = createLogger('info', output);
  for (let line = 0; line < 1000; line++) logger.info('x'.repeat(10_000));
  expect(output.writableLength).toBeLessThan(5 * 1024 * 1024);
  const read = text(output);
  await once(output, 'drain');
  output.end();
  const lines = (await read).trim().split('\n');
  expect(JSON.parse(lines.at(-1)).lines).toBe(1000 - (lines.length - 1));
});
