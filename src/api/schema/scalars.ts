import { isQuantity } from '../quantity.ts';
import { listOf, mapOf, type Scalar, scalar } from './fields.ts';
import * as protobuf from './protobuf.ts';

const TIME = /^(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?) ?([Zz]|[+-]\d\d:?\d\d)?$/;

/** YAML libraries write times with a space, and with no zone for UTC. */
export function asTime(written: string): string | undefined {
  const [, day, clock, zone = 'Z'] = TIME.exec(written) ?? [];
  const rfc3339 = `${day}T${clock}${zone}`;
  return day === undefined || Number.isNaN(Date.parse(rfc3339)) ? undefined : rfc3339;
}

/** As kubectl reads YAML. */
function asFlag(written: string): boolean | undefined {
  if (/^(true|yes|on|y)$/i.test(written)) return true;
  return /^(false|no|off|n)$/i.test(written) ? false : undefined;
}

export function oneOf(...choices: readonly string[]): Scalar<string> {
  return scalar(`one of ${choices.join(', ')}`, protobuf.text, (written) =>
    choices.find((choice) => choice === written),
  );
}

export const text = scalar('a string', protobuf.text, (written) => written);
export const integer = scalar('a whole number', protobuf.integer, (written) =>
  /^[+-]?\d+$/.test(written) ? Number(written) : undefined,
);
export const integerOrText = scalar('a number or a percentage', protobuf.integerOrText, (written) => written);
export const flag = scalar('true or false', protobuf.flag, asFlag);
export const quantity = scalar('a quantity such as 500m, 2 or 4Gi', protobuf.wrapped(protobuf.text), (written) =>
  isQuantity(written) ? written : undefined,
);
/** A string from JSON and a Date from protobuf, which `parseTime` both takes. */
export const time = scalar<string | Date>(
  'a time such as 2026-02-27T08:30:00Z',
  protobuf.wrapped(protobuf.integer, (seconds: number) => new Date(seconds * 1000)),
  asTime,
);
/** A condition's status, which is a boolean once its quotes are lost. The API server takes any text there. */
export const truth = scalar(
  'True, False or Unknown',
  protobuf.text,
  (written) => ['True', 'False', 'Unknown'].find((status) => status.toLowerCase() === written.toLowerCase()) ?? written,
);

export const texts = listOf(text);
export const labels = mapOf(text);
export const quantities = mapOf(quantity);
/** For a custom resource that a fix may patch, since a patch's test tells 100 from "100". */
export const quantitiesAsWritten = mapOf<string | number>({
  ...quantity,
  read: (value) => (typeof value === 'number' && quantity.read(value) ? value : quantity.read(value)),
});
