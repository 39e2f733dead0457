/** Works a value out once for each key, by default the input itself, and keeps it only as long as that key lives. */
export function memoized<Input extends object, Value>(
  compute: (input: Input) => Value,
  keyOf: (input: Input) => object = (input) => input,
): (input: Input) => Value {
  const known = new WeakMap<object, Value>();
  return (input) => {
    const key = keyOf(input);
    if (!known.has(key)) known.set(key, compute(input));
    return known.get(key) as Value;
  };
}
