// Tenants write selectors. Before one is run, it is put into terms that the CEL library runs as Kubernetes would, and
// an upper bound is set on its work. Whatever has no such bound is refused.

import type { ASTNode } from '@marcbachmann/cel-js';

interface Bounded {
  readonly source: string;
  /** No value that it gives has more characters or elements, however they are nested. */
  readonly size: number;
  /** In steps of about one operator each. */
  readonly work: number;
}

type Sizes = ReadonlyMap<string, number>;

/** A device has at most 32 attributes, of at most 64 characters. */
const DEVICE_SIZE = 64;
const SIZE_PER_STEP = 64;
/** For a call such as quantity() or semver(). */
const STEPS_TO_PARSE = 10;
const COMPREHENSIONS = ['all', 'exists', 'exists_one', 'map', 'filter'];
/** None gives much more than it is given. */
const FUNCTIONS = new Set(
  `size int double string bool dyn contains startsWith endsWith lowerAscii upperAscii trim indexOf lastIndexOf substring
  split or orValue hasValue value quantity semver compareTo isGreaterThan isLessThan major minor patch`.split(/\s+/),
);

function made(
  source: string,
  parts: readonly Bounded[],
  size = parts.reduce((sum, one) => sum + one.size, 1),
): Bounded {
  return { source, size, work: parts.reduce((sum, one) => sum + one.work, 1) + size / SIZE_PER_STEP };
}

const sources = (parts: readonly Bounded[]): string => parts.map(({ source }) => source).join(', ');

/** `addPattern` gives the number under which a pattern is run, and the steps that one match may take. */
export function bounded(root: ASTNode, addPattern: (pattern: string) => [id: number, work: number]): Bounded {
  function method(name: string, receiver: ASTNode, args: readonly ASTNode[], sizes: Sizes): Bounded {
    const [first, ...rest] = args;
    if (name === 'bind' && first?.op === 'id' && rest[0] && rest[1]) {
      const value = walk(rest[0], sizes);
      const body = walk(rest[1], new Map(sizes).set(first.args, value.size));
      return made(`cel.bind(${first.args}, ${sources([value, body])})`, [value, body], body.size);
    }
    const subject = walk(receiver, sizes);
    if (COMPREHENSIONS.includes(name) && first?.op === 'id') {
      const bodies = rest.map((body) => walk(body, new Map(sizes).set(first.args, subject.size)));
      const once = made(`${subject.source}.${name}(${first.args}, ${sources(bodies)})`, bodies);
      const size = name === 'map' ? subject.size * once.size : name === 'filter' ? subject.size : 1;
      return { source: once.source, size, work: subject.work + subject.size * once.work };
    }
    if (name === 'matches' && first?.op === 'value' && typeof first.args === 'string') {
      const [id, work] = addPattern(first.args);
      const match = made(`matchesPattern(${subject.source}, ${id})`, [subject], 1);
      return { ...match, work: match.work + work * Math.ceil(subject.size / DEVICE_SIZE) };
    }
    const parts = argumentsOf(name, args, sizes);
    return made(`${subject.source}.${name}(${sources(parts)})`, [subject, ...parts]);
  }

  function argumentsOf(name: string, args: readonly ASTNode[], sizes: Sizes): Bounded[] {
    if (!FUNCTIONS.has(name)) throw new Error(`${name}() is not supported`);
    return args.map((one) => walk(one, sizes));
  }

  function walk(node: ASTNode, sizes: Sizes): Bounded {
    const each = (nodes: readonly ASTNode[]): Bounded[] => nodes.map((one) => walk(one, sizes));
    switch (node.op) {
      case 'value':
        return made(
          node.input.slice(node.start, node.end),
          [],
          typeof node.args === 'string' ? node.args.length + 1 : node.end - node.start,
        );
      case 'id':
        return made(node.args, [], sizes.get(node.args) ?? DEVICE_SIZE);
      case '.':
      case '.?': {
        const of = walk(node.args[0], sizes);
        return { ...of, source: `${of.source}${node.op}${node.args[1]}`, work: of.work + 1 };
      }
      case '[]':
      case '[?]': {
        const [of, key] = each(node.args) as [Bounded, Bounded];
        return made(`${of.source}${node.op.slice(0, -1)}${key.source}]`, [of, key], of.size);
      }
      case '!_':
      case '-_': {
        const operand = walk(node.args, sizes);
        return made(`(${node.op[0]}${operand.source})`, [operand]);
      }
      case 'list': {
        const items = each(node.args);
        return made(`[${sources(items)}]`, items);
      }
      case 'map': {
        const entries = node.args.map(each).map((pair) => made(pair.map(({ source }) => source).join(': '), pair));
        return made(`{${sources(entries)}}`, entries);
      }
      case '?:': {
        const parts = each(node.args);
        return made(`(${parts[0]?.source} ? ${parts[1]?.source} : ${parts[2]?.source})`, parts);
      }
      case 'rcall':
        return method(...node.args, sizes);
      case 'call': {
        const [name, args] = node.args;
        const [first] = args;
        if (name === 'matches' && first) return method(name, first, args.slice(1), sizes);
        // The library takes no index inside has().
        if (name === 'has' && first?.op === '.') {
          const of = walk(first.args[0], sizes);
          return made(`${of.source}.?${first.args[1]}.hasValue()`, [of], 1);
        }
        const parts = argumentsOf(name, args, sizes);
        const call = made(`${name}(${sources(parts)})`, parts);
        return { ...call, work: call.work + STEPS_TO_PARSE };
      }
      default: {
        const sides = each(node.args);
        const whole = made(`(${sides[0]?.source} ${node.op} ${sides[1]?.source})`, sides);
        // The library's `in` is a lookup, which for a device's domains always finds something.
        if (node.op === 'in')
          return { ...whole, source: `(${sides[0]?.source} in keysOf(${sides[1]?.source}))`, size: 1 };
        return node.op === '+' ? whole : { ...whole, size: 1 };
      }
    }
  }

  return walk(root, new Map());
}
