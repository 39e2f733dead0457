import type { Writable } from 'node:stream';
import { type Logger, pino } from 'pino';
import { printableLines } from '../text/printable.ts';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;

export function createLogger(level: string, output: Writable): Logger {
  const options = {
    level,
    base: null,
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (label: string): object => ({ level: label }) },
  };
  // People read logs in a terminal, and JSON leaves some control characters raw.
  return pino(options, { write: (line: string) => output.write(printableLines(line)) });
}
