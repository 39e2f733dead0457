// The released JSON of `what-if`. It names each field, so that a new field of the report is not published by accident.

import { API_VERSION } from '../../api/well-known.ts';
import { formatTime } from '../../text/time.ts';
import { type TriedWorkload, WEBHOOKS, type WhatIfReport } from '../what-if.ts';
import { type DataFormat, documentIn, type Fields } from './document.ts';
import { fixFields } from './json.ts';

function workloadFields(workload: TriedWorkload): Fields {
  const { namespace, kind, name, wanted, placed, newNodes, cause, summary, fixes, unchecked } = workload;
  const { origin, replaces, scaleUp, preemption } = workload;
  return {
    namespace,
    kind,
    name,
    wanted,
    placed,
    newNodes,
    cause,
    summary,
    fixes: fixes.map(fixFields),
    unchecked: [...unchecked, WEBHOOKS],
    origin,
    replaces,
    scaleUp,
    preemption,
  };
}

export function whatIfJson(
  { now, policy, notes, workloads, untried }: WhatIfReport,
  format: DataFormat,
): Iterable<string> {
  return documentIn(format, {
    apiVersion: API_VERSION,
    kind: 'WhatIfReport',
    now: formatTime(now),
    workloads: workloads.map(workloadFields),
    untried,
    policy,
    notes: notes.map(({ text }) => text),
  });
}
