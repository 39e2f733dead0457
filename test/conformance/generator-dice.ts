import { createHash } from 'node:crypto';

/** Random choices that depend on nothing but the seed. */
export function diceFor(seed) {
  let block = Buffer.alloc(0);
  let blocks = 0;
  const fraction = () => {
    if (block.length === 0) block = createHash('sha512').update(`${seed}/${blocks++}`).digest();
    const value = block.readUInt32BE() / 2 ** 32;
    block = block.subarray(4);
    return value;
  };
  const between = (low, high) => low + Math.floor(fraction() * (high - low + 1));
  const chance = (probability) => fraction() < probability;
  return {
    between,
    chance,
    pick: (choices) => choices[between(0, choices.length - 1)],
    maybe: (probability, make) => (chance(probability) ? make() : undefined),
    times: (low, high, make) => Array.from({ length: between(low, high) }, (_, index) => make(index)),
    /** Between `low` and `high` of the choices, each at most once. */
    some(choices, low, high) {
      const rest = [...choices];
      const count = Math.min(between(low, high), rest.length);
      return Array.from({ length: count }, () => rest.splice(between(0, rest.length - 1), 1)[0]);
    },
  };
}
