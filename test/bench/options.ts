import { Command, InvalidArgumentError } from 'commander';
import { PODS_PER_NODE } from './cluster.ts';
import { PARTS } from './parts.ts';

const NAMES = Object.keys(PARTS);

const between = (least, most) => (text) => {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
};

function partsIn(text) {
  const names = text === 'all' ? NAMES : text.split(',');
  if (!names.every((name) => NAMES.includes(name)))
    throw new InvalidArgumentError(`Expected all, or some of ${NAMES}.`);
  // Growth is the ratio of two first syncs.
  return NAMES.filter((name) => names.includes(name) || (name === 'sync' && names.includes('growth')));
}

/** What `args` leaves out is as in `earlier`. Throws once it has printed the help or an error. */
export function parseOptions(args, earlier = {}) {
  const command = new Command('npm run bench --')
    .option(
      '--nodes <count>',
      `the cluster's size, with ${PODS_PER_NODE} pods on each node`,
      between(100, 10_000),
      5000,
    )
    .option(
      '--only <names>',
      `all, or some of ${NAMES}`,
      partsIn,
      NAMES.filter((name) => !PARTS[name].extra),
    )
    .option('--again', 'keep the clusters, and run again at SIGUSR2 or a line of options on stdin; "quit" ends')
    .option('--bundle <path>', 'measure this bundle, and do not build one', process.env.TAINTWARDEN_TEST_BUNDLE)
    .option('--node-flag <flag>', "one more flag for the controller's Node; may be repeated", (flag, flags = []) => [
      ...flags,
      flag,
    ])
    .option('--cgroup <folder>', 'put the controller in this cgroup, which you have made and given a memory limit')
    .option('--patience <seconds>', 'when a flood is given up as a miss', between(1, 3600), 600)
    .option('--churn-seconds <seconds>', 'how long pods keep changing', between(1, 3600), 300)
    .option('--quiet-seconds <seconds>', 'how long a quiet spell lasts', between(1, 3600), 60)
    .option('--pause-scheduler', 'stop the scheduler as a flood falls due, as if it had a machine of its own')
    .exitOverride()
    .parse(args, { from: 'user' });
  const given = Object.entries(command.opts()).filter(([name]) => command.getOptionValueSource(name) === 'cli');
  return { ...command.opts(), ...earlier, ...Object.fromEntries(given) };
}
