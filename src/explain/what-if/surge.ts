// Whether a Deployment that fits once it is rolled out also has room on the way there.

import { place } from '../../scheduler/placement.ts';
import { counted } from '../../text/words.ts';
import type { Account } from '../fixes/advice.ts';
import { usageOf } from '../workloads/quota-usage.ts';
import type { Attempt } from './attempt.ts';
import { manifestPhrase } from './manifest.ts';
import { roomIn } from './quotas.ts';
import type { World } from './world.ts';

function amountOf(written: string, replicas: number, round: (figure: number) => number): number {
  const figure = Number.parseInt(written, 10);
  return written.endsWith('%') ? round((figure * replicas) / 100) : figure;
}

/** Undefined where there is no rollout, or its whole surge fits. It counts on the room that is free today. */
export function surgeOf(attempt: Attempt, world: World): Account | undefined {
  const { workload, wanted, placed, old, first, ledgers, mould } = attempt;
  const running = old.filter(({ nodeName }) => nodeName).length;
  if (!workload.rollingUpdate || running === 0 || placed < wanted || wanted === 0) return undefined;
  const surge = amountOf(workload.rollingUpdate.maxSurge, wanted, Math.ceil);
  const unavailable = amountOf(workload.rollingUpdate.maxUnavailable, wanted, Math.floor);
  const needed = Math.min(wanted + surge - running, wanted);
  if (surge === 0 || needed <= 0) return undefined;

  const onNodes = place(Array(needed).fill(first.pod), world.before).placed;
  const inQuota = roomIn(ledgers, usageOf(mould.spec), 'today');
  const room = Math.min(onNodes, inQuota);
  if (room >= needed) return undefined;
  const holder = inQuota < onNodes ? 'its quota has' : "today's nodes have";
  const lack = `A rolling update starts up to ${counted(needed, 'new pod')} beside the ${running} that it has, and ${holder} room for ${room === 0 ? 'none' : `only ${room}`} of that surge`;
  const short = wanted - running - room;
  if (unavailable > short) return { summary: `${lack}, so it would go more slowly.`, advice: [] };
  const text = `in ${manifestPhrase(workload)}, set spec.strategy.rollingUpdate.maxUnavailable to ${short + 1}, so that an old pod stops first`;
  return {
    summary: `${lack}. It may stop no old pod first, so if the template has changed, the rollout would stall until there is room.`,
    advice: [{ aim: 'change-intent', text, provisos: ['it can do with fewer replicas for a while'] }],
  };
}
