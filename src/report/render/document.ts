// Writes a report for programs, as JSON or as the YAML that means the same.
import { Document, Scalar, visit } from 'yaml';
import { printable, printableJson, printableLines } from '../../text/printable.ts';

export const DATA_FORMATS = ['json', 'yaml'] as const;
export type DataFormat = (typeof DATA_FORMATS)[number];

export type Fields = Readonly<Record<string, unknown>>;

/** A list at the top of a document that is too large to hold. Its items are made as they are written. */
export class Streamed {
  readonly items: Iterable<Fields>;

  constructor(items: Iterable<Fields>) {
    this.items = items;
  }
}

interface Syntax {
  member(key: string, value: unknown): string;
  /** What goes before, between and after the members of the document, the items of a list, and the members of an item. */
  readonly top: Punctuation;
  readonly list: Punctuation;
  readonly item: Punctuation;
  listKey(key: string): string;
}

interface Punctuation {
  readonly open: string;
  readonly between: string;
  readonly close: string;
  /** Starts each further line of a member. */
  readonly newline: string;
}

function yamlMember(key: string, value: unknown): string {
  // Go's parsers read YAML 1.1, in which a bare `no` or `on` is a boolean.
  const document = new Document({ [key]: value }, { compat: 'yaml-1.1', aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, scalar) {
      // Only between double quotes does an escape mean what it replaces.
      if (typeof scalar.value === 'string' && printable(scalar.value) !== scalar.value)
        scalar.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return printableLines(document.toString({ lineWidth: 0, indentSeq: false, doubleQuotedAsJSON: true })).slice(0, -1);
}

const SYNTAXES: Readonly<Record<DataFormat, Syntax>> = {
  json: {
    member: (key, value) => `"${key}": ${printableJson(value)}`,
    listKey: (key) => `"${key}":`,
    top: { open: '{\n  ', between: ',\n  ', close: '\n}\n', newline: '\n  ' },
    list: { open: ' [\n    ', between: ',\n    ', close: '\n  ]', newline: '' },
    item: { open: '{\n      ', between: ',\n      ', close: '\n    }', newline: '\n      ' },
  },
  yaml: {
    member: yamlMember,
    listKey: (key) => `${key}:`,
    top: { open: '', between: '\n', close: '\n', newline: '\n' },
    list: { open: '\n', between: '\n', close: '', newline: '' },
    item: { open: '- ', between: '\n  ', close: '', newline: '\n  ' },
  },
};

const definedIn = (fields: Fields): [string, unknown][] =>
  Object.entries(fields).filter(([, value]) => value !== undefined);

/** A chunk for each item. A value that the item before also had, such as a pod's `nodes`, is not serialised again. */
function* listIn({ member, list, item }: Syntax, items: Iterable<Fields>): Iterable<string> {
  const last = new Map<string, { readonly value: unknown; readonly text: string }>();
  const remembered = ([key, value]: [string, unknown]): string => {
    const known = last.get(key);
    if (known && known.value === value) return known.text;
    const text = member(key, value).replaceAll('\n', item.newline);
    last.set(key, { value, text });
    return text;
  };
  let isEmpty = true;
  for (const fields of items) {
    yield `${isEmpty ? list.open : list.between}${item.open}${definedIn(fields).map(remembered).join(item.between)}${item.close}`;
    isEmpty = false;
  }
  yield isEmpty ? ' []' : list.close;
}

export function* documentIn(format: DataFormat, fields: Fields): Iterable<string> {
  const syntax = SYNTAXES[format];
  const { open, between, close, newline } = syntax.top;
  for (const [index, [key, value]] of definedIn(fields).entries()) {
    yield index === 0 ? open : between;
    if (value instanceof Streamed) {
      yield syntax.listKey(key);
      yield* listIn(syntax, value.items);
    } else yield syntax.member(key, value).replaceAll('\n', newline);
  }
  yield close;
}
