// The kubelet's warnings about a pod that has not started, in plain words.

import type { ClusterEvent } from '../../resources/event.ts';

/** In the order in which the kubelet goes through them. */
export const STAGES = ['volumes', 'sandbox', 'image', 'container'] as const;

interface Meaning {
  /** Clauses. */
  readonly problem: string;
  readonly advice: string;
  /** It is for those who run the node, and not for the pod's owner. */
  readonly isNodeFault?: boolean;
}

type Row = readonly [message: RegExp, problem: string, advice: string, isNodeFault?: boolean];

export interface Stage {
  readonly stage: (typeof STAGES)[number];
  /** Of the reason, a space and the message. */
  readonly opening: RegExp;
  /** The first that matches. `$1` and `$2` stand for its groups. */
  readonly rows: readonly Row[];
}

const ANY = /^/;
const ABSENT: readonly Row[] = [
  [
    /\bconfigmaps? "([^"]+)" not found/,
    'it needs the ConfigMap $1, which does not exist',
    'create the ConfigMap $1, or correct its name in the pod',
  ],
  [
    /\bsecrets? "([^"]+)" not found/,
    'it needs the Secret $1, which does not exist',
    'create the Secret $1, or correct its name in the pod',
  ],
  [
    /couldn't find key (\S+) in (\w+ \S+)/,
    'it needs the key $1 of $2, which has no such key',
    'add the key $1 to $2, or correct it in the pod',
  ],
  [
    /non-existent (?:config|secret) key: (\S+)/,
    'it mounts the key $1, which its ConfigMap or Secret lacks',
    'add the key $1, or correct it in the pod',
  ],
];

const KNOWN: readonly Stage[] = [
  {
    stage: 'volumes',
    opening: /^Failed(Mount|AttachVolume|MapVolume) /,
    rows: [
      ...ABSENT,
      [
        /Multi-Attach error/,
        'its volume is still attached to another node',
        'stop the pod that uses the volume there. If that node is dead, the volume is let go 6 minutes after its pod is gone',
      ],
      [
        /driver name (\S+) not found in the list|does not contain driver (\S+)/,
        'the CSI driver $1$2 does not run on the node',
        'get the node plugin of $1$2 running on that node',
        true,
      ],
      [
        /hostPath type check failed/,
        'a hostPath that it mounts is missing from the node, or is of another type',
        'create that path on the node, or correct the volume',
      ],
      [
        /Attach(Volume)?\.Attach failed/,
        'its volume cannot be attached to the node',
        "mend what the storage driver reports; its controller's log has more",
        true,
      ],
      [
        ANY,
        'a volume cannot be mounted',
        "mend what is reported; the log of the volume's driver on that node has more",
      ],
    ],
  },
  {
    stage: 'volumes',
    opening: /^FailedPrepareDynamicResources /,
    rows: [
      [
        ANY,
        'its devices cannot be prepared',
        "check that the devices' driver runs on that node, and read its log",
        true,
      ],
    ],
  },
  {
    stage: 'sandbox',
    opening: /^(FailedCreatePodSandBox|FailedCreatePodContainer|NetworkNotReady) /,
    rows: [
      [/OOM-killed|memory limit too low/, 'its memory limit is too low for it even to start', 'raise its memory limit'],
      [
        /failed to assign an IP|no (available )?IP(s| addresses)|range is full|failed to allocate for range|no addresses/i,
        'the network plugin has no address to give it',
        "free or add addresses in the node's subnet or pod range",
        true,
      ],
      [
        /no runtime for "([^"]+)" is configured/,
        "the node's container runtime has no handler $1",
        'install $1 on that node, or give the RuntimeClass a node selector',
        true,
      ],
      [
        /network|\bcni\b/i,
        'its network cannot be set up',
        "check that the network plugin's pod is well on that node, and read its log",
        true,
      ],
      [ANY, 'its sandbox cannot be created', "read the container runtime's log on that node", true],
    ],
  },
  {
    stage: 'image',
    opening:
      /^(InspectFailed|ErrImage\w+|ImagePullBackOff|InvalidImageName|FailedToRetrieveImagePullSecret) |^Failed (Failed to pull image|Error: (ErrImage|ImagePull|InvalidImage))|^BackOff Back-off pulling/,
    rows: [
      [
        /image pull secrets \(([^)]+)\)/,
        'its image cannot be pulled, and its imagePullSecret $1 does not exist',
        "create the Secret $1 in the pod's namespace, or correct its name",
      ],
      [
        /invalid reference format|InvalidImageName|couldn't parse image/,
        "its image's name is not valid",
        'correct the name of the image',
      ],
      [
        /pull policy of Never|ErrImageNeverPull/,
        'its image is not on the node, and its pull policy is Never',
        'load the image on the node, or change imagePullPolicy',
      ],
      [
        /toomanyrequests|Too Many Requests|rate limit|QPS exceeded/i,
        'pulls of its image are being throttled',
        'pull with credentials or through a mirror, or wait for the limit to pass',
      ],
      [
        /no match for platform|no matching manifest|no image found in (manifest list|image index)/,
        "its image is not built for the node's platform",
        'build the image for that platform, or select nodes that it is built for',
      ],
      [/no space left/, "the node's disk has no room for its image", 'free or add disk space on that node', true],
      [
        /x509|HTTP response to HTTPS/,
        "the node does not trust the registry's certificate",
        "have the node trust the registry's certificate authority",
        true,
      ],
      [
        /does not exist or may require/,
        'its image does not exist, or needs credentials that the pod lacks',
        "check the image's name, and then the pod's imagePullSecrets",
      ],
      [
        /unauthorized|denied|authenticat|forbidden|no basic auth/i,
        'the registry refuses it the image',
        'give the pod an imagePullSecret, or the node a role, that may pull the image',
      ],
      [
        /no such host|timeout|connection refused|unreachable|deadline exceeded/i,
        'the node cannot reach the registry',
        "check the registry's name, and the node's way to it",
        true,
      ],
      [
        /not found|manifest unknown|NotFound/,
        'its image does not exist under that name and tag',
        "correct the image's name or tag, or push the image",
      ],
      [ANY, 'its image cannot be pulled', "check the image's name, and that the node may pull it"],
    ],
  },
  {
    stage: 'container',
    opening: /^(Failed|BackOff|FailedPostStartHook|Unhealthy|CreateContainerConfigError) /,
    rows: [
      ...ABSENT,
      [
        /runAsNonRoot/,
        'it must not run as root, and its image does not show that it will not',
        'set runAsUser to a user other than 0',
      ],
      [/restarting failed container/, 'a container that must come first keeps exiting', "read that container's log"],
      [
        /^(FailedPostStartHook|Unhealthy) /,
        'a container that must come first fails its hook or probe',
        "read that container's log",
      ],
      [ANY, 'a container cannot be started', 'mend what is reported'],
    ],
  },
];

export type Warning = Pick<ClusterEvent, 'reason' | 'message'>;

const lineOf = ({ reason, message }: Warning): string => `${reason} ${message}`;

export const stageOf = (warning: Warning): Stage | undefined =>
  KNOWN.find(({ opening }) => opening.test(lineOf(warning)));

export function meaningOf(warning: Warning): Meaning | undefined {
  for (const [pattern, problem, advice, isNodeFault] of stageOf(warning)?.rows ?? []) {
    const match = pattern.exec(lineOf(warning));
    const filled = (text: string): string => text.replace(/\$(\d)/g, (_, group) => match?.[Number(group)] ?? '');
    if (match) return { problem: filled(problem), advice: filled(advice), isNodeFault };
  }
  return undefined;
}
