import fc from 'fast-check';
import { Counter, Histogram } from 'prom-client';
import { expect, test } from 'vitest';
import { BoundedRegistry } from '../../../src/telemetry/bounded-registry.ts';
import { sampledGauges } from '../../../src/telemetry/sampled-gauge.ts';
import { asLabel } from '../../../src/text/label-value.ts';

const linesOf = async (registry) => (await registry.metrics()).split('\n').filter((line) => /^\w/.test(line));
const total = (lines) => lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
const many = (length, make) => Array.from({ length }, (_, index) => make(index));

function scrape(name, samples) {
  const registry = new BoundedRegistry();
  sampledGauges(registry)(name, 'Help.', () => samples);
  return linesOf(registry);
}

test('a label is short and clean, and differs from that of any other text, even of itself', () => {
  const piece = fc.constantFrom('a', '\n', '\\u000a', '\u001b', '\u202e', '\ud800', '😀'.repeat(130), '~0123abcd');
  const text = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(''));
  const holds = (one, other) => {
    const label = asLabel(one);
    expect(label).toMatch(/^[^\p{Cc}\p{Surrogate}\u202e]{0,253}$/u);
    expect(asLabel(other) === label).toBe(other === one);
    expect(asLabel(label) === label).toBe(label === one);
  };
  fc.assert(fc.property(text, text, holds), { seed: 1, numRuns: 2000 });
});

test.each(['ip-10-0-0-1.ec2.internal', 'nvidia.com/gpu', '', '😀'.repeat(253)])('ordinary text %# stays', (text) => {
  expect(asLabel(text)).toBe(text);
});

test('past the cap, counts are joined by cause and none is lost', async () => {
  const lines = await scrape(
    'pods',
    many(5000, (index) => [{ pod_namespace: `n${index}`, cause: index % 2 ? 'Odd' : 'Even' }, 2]),
  );
  expect(lines.slice(1999)).toEqual([
    'pods{pod_namespace="n1999",cause="Odd"} 2',
    'pods{pod_namespace="(other)",cause="Even"} 3000',
    'pods{pod_namespace="(other)",cause="Odd"} 3000',
  ]);
});

test('each node of a large cluster keeps its series, and past that the greatest age stands', async () => {
  const lines = await scrape(
    'age_seconds',
    many(15_003, (index) => [{ node: `n${index}` }, index]),
  );
  expect(lines.slice(14_999)).toEqual(['age_seconds{node="n14999"} 14999', 'age_seconds{node="(other)"} 15002']);
});

test("prom-client's own metrics are cleaned and capped too, whatever their labels are called", async () => {
  const registry = new BoundedRegistry();
  const counter = new Counter({ name: 'new_total', help: 'Help.', labelNames: ['reason'], registers: [registry] });
  for (let index = 0; index < 5000; index++) counter.inc({ reason: `\u001b${index}` });
  const lines = await linesOf(registry);
  expect([lines.length, total(lines)]).toEqual([2201, 5000]);
  expect(lines.join()).not.toMatch(/\p{Cc}/u);
});

test('a histogram keeps its parts', async () => {
  const registry = new BoundedRegistry();
  const options = { name: 'wait_seconds', help: 'Help.', labelNames: ['name'], buckets: [1], registers: [registry] };
  new Histogram(options).observe({ name: 'q' }, 2);
  expect(await linesOf(registry)).toEqual([
    'wait_seconds_bucket{le="1",name="q"} 0',
    'wait_seconds_bucket{le="+Inf",name="q"} 1',
    'wait_seconds_sum{name="q"} 2',
    'wait_seconds_count{name="q"} 1',
  ]);
});
