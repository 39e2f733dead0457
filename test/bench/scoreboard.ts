// Prints each figure beside its target as soon as it is known, and all of them again at the end.

export const figure = (value, unit = '', places = 0) => `${value.toFixed(places)}${unit}`;
export const percentile = (values, share) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

export function spread(values) {
  const [median, p99, longest] = [0.5, 0.99, 1].map((share) => percentile(values, share));
  return { median, p99, text: `median ${median} ms, p99 ${p99} ms, longest ${longest} ms, of ${values.length}` };
}

export function scoreboard() {
  const startedAt = Date.now();
  const verdicts = [];
  const row = (verdict, measure, text) => `${verdict.padEnd(8)}${measure.padEnd(40)}${text}`;
  const clock = () => new Date(Date.now() - startedAt).toISOString().slice(11, 19);
  const print = (line) => console.log(`${clock()}  ${line}`);

  /** Only `true` is a pass. */
  function judge(measure, text, target, met) {
    const line = row(met === true ? 'met' : 'MISSED', measure, `${text} (target: ${target})`);
    verdicts.push({ line, met: met === true });
    print(line);
  }

  return {
    judge,
    note: (measure, text) => print(row('', measure, text)),
    failed: (measure, error) => judge(measure, `not measured: ${error.message}`, 'a measure', false),

    /** Returns whether every target was met. */
    summarize() {
      const missed = verdicts.filter(({ met }) => !met).length;
      console.log(`\n${verdicts.map(({ line }) => line).join('\n')}`);
      console.log(`${verdicts.length - missed} met and ${missed} missed, in ${clock()}`);
      return missed === 0;
    },
  };
}
