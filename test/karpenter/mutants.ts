/** Rules to take out of the product, to see the checks fail. Each is a file under src/, its text, and what replaces it. */
export const RULES = {
  taints: ['explain/scale-up/karpenter/verdict.ts', 'repels(taint, pod.unscheduled.spec.tolerations)', 'false'],
  'custom-labels': ['groups/karpenter/clashes.ts', 'isCatalogueKey(key, pool) || isNegative(set)', 'true'],
  'term-order': ['explain/scale-up/karpenter/verdict.ts', 'demand.termsLeft === 0', 'true'],
  limits: ['explain/scale-up/karpenter/pools.ts', 'limit - (group.used[resource] ?? 0)', 'limit'],
  replicas: ['explain/scale-up/karpenter/raise-limits.ts', 'waitingAlike(pod, context)', '[pod]'],
};
