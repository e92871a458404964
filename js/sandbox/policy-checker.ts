// A policy, its static check, and what learning mode has added to it.
import type {
  Guard,
  Limits,
  Observation,
  ParseOptions,
  Policy,
  Resolved,
  CheckOptions,
  Violation,
} from '../guard/types.ts';

// Far more than any real policy has lines.
const MAX_OBSERVATION_COUNT = 100_000;
const MAX_OBSERVATION_LENGTH = 1000;

/** Why a source may not run. */
export interface Rejection {
  type: string;
  report: string;
  violations: Violation[];
  rule?: string;
}

export interface CheckerOptions {
  limits?: Limits;
  /** Set in learning mode: the policy that is checked and enforced in place of `policy`. */
  learningPolicy?: Policy;
  maxSourceBytes: number;
}

/** A policy with no rules runs nothing, and so could learn nothing. An empty rule makes it guarded. */
export function parseLearningPolicy(guard: Guard, text: string, options: ParseOptions): Policy {
  const policy = guard.parsePolicy(text, options);
  return policy.resolve().state === 'refused' ? guard.parsePolicy(`${text}\neval-syntax=`, options) : policy;
}

export class PolicyChecker {
  readonly policy: Policy;
  /** The overrides for scalar keys that apply unless a call has its own. */
  readonly limits: Limits;
  readonly isLearning: boolean;
  readonly #effectivePolicy: Policy;
  readonly #maxSourceBytes: number;
  readonly #resolvedProfiles = new Map<string | undefined, Resolved>();
  readonly #observations = new Map<string, Observation>();
  /** Callers run one source many times with other values, and the worker caches its code too. */
  #lastAccepted: { source: string; optionsKey: string } | undefined;

  constructor(policy: Policy, { limits = {}, learningPolicy, maxSourceBytes }: CheckerOptions) {
    this.policy = policy;
    this.limits = limits;
    this.isLearning = learningPolicy !== undefined;
    this.#effectivePolicy = learningPolicy ?? policy;
    this.#maxSourceBytes = maxSourceBytes;
  }

  resolve(profile?: string, limits = this.limits): Resolved {
    const isCacheable = limits === this.limits;
    const cached = isCacheable ? this.#resolvedProfiles.get(profile) : undefined;
    const resolved = cached ?? this.#effectivePolicy.resolve({ profile, limits });
    if (isCacheable) this.#resolvedProfiles.set(profile, resolved);
    return resolved;
  }

  /** The default profile as a worker takes it: null if it is unguarded. */
  getWorkerRules(): string | null {
    const { state, rules } = this.resolve();
    return state === 'unguarded' ? null : rules;
  }

  /** Rule text by profile name. */
  resolveAllProfiles(): Record<string, string> {
    return Object.fromEntries(['', ...this.policy.profiles].map((name) => [name, this.resolve(name).rules]));
  }

  check(source: string, options: Omit<CheckOptions, 'learn' | 'maxSourceBytes'>): Rejection | undefined {
    const { profile, mode, names, continues, limits } = options;
    const optionsKey = JSON.stringify([profile, mode, names, continues]);
    const isCacheable = limits === this.limits;
    const last = this.#lastAccepted;
    if (isCacheable && last?.source === source && last.optionsKey === optionsKey) return undefined;
    const checkOptions = { ...options, learn: this.isLearning, maxSourceBytes: this.#maxSourceBytes };
    const { errorType, report, violations, observed } = this.#effectivePolicy.check(source, checkOptions);
    if (errorType) return { type: errorType, report, violations, rule: violations[0]?.rule };
    this.recordObservations(observed);
    if (isCacheable) this.#lastAccepted = { source, optionsKey };
    return undefined;
  }

  /** `observations` may come from a worker. */
  recordObservations(observations: readonly Observation[] = []): void {
    for (const observation of this.isLearning ? observations : []) {
      const key = JSON.stringify(observation);
      if (key.length >= MAX_OBSERVATION_LENGTH || this.#observations.size >= MAX_OBSERVATION_COUNT) continue;
      this.#observations.set(key, observation);
    }
  }

  getLearnedRules(): string {
    if (!this.isLearning) throw new TypeError('learned() needs createSandbox({ learn: true })');
    return this.policy.withLearned([...this.#observations.values()]);
  }
}
