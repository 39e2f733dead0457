import type { Kind } from '../resources/kinds.ts';

/** A remark for the foot of a report, such as where `now` came from or what a dump lacks. */
export interface Note {
  readonly text: string;
  /** The text is a command to paste. */
  readonly isCommand?: boolean;
  /** Stands for the text and the commands that follow it, where room is short. */
  readonly brief?: string;
  /** It bears only on the answers about pods. */
  readonly isForPods?: boolean;
  /** The kind whose gap it tells of. */
  readonly gap?: Kind;
}
