import { memoized } from '../api/memoized.ts';
import type { Fit } from './fit.ts';

/**
 * Pods of one shape share a fit, and so all that follows from it alone. The fit is also the better key where a value
 * that is kept by it would do: V8 takes a chain of weak maps for long-lived, and a flood then fills the old heap.
 */
export function oncePerShape<Input extends { readonly fit: Fit }, T>(
  compute: (input: Input) => T,
): (input: Input) => T {
  return memoized(compute, ({ fit }) => fit);
}
