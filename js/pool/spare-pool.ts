// Starts workers that have run nothing, and keeps one more ready.
import type { Host } from '../host/host.ts';
import type { ResourceLimits } from '../protocol/limits.ts';
import { waitForHandshake, WorkerClient } from './worker-client.ts';

// Chromium lets a terminated worker that is busy run for about two more seconds.
const TERMINATION_DELAY_MS = 2500;
const SPARE_DELAY_MS = 25;

/** Unless callers are already waiting for workers, a short job should not share the processor with a start. */
export function scheduleReplacement(requestedAt: number, prepareSpare: () => void): void {
  if (performance.now() - requestedAt > 1) prepareSpare();
  else setTimeout(prepareSpare, SPARE_DELAY_MS);
}

export class SparePool {
  readonly #host: Host;
  readonly #limits: ResourceLimits;
  readonly #closeController = new AbortController();
  readonly #liveClients = new Set<WorkerClient>();
  readonly #pendingTerminations = new Set<Promise<void>>();
  #spare: Promise<WorkerClient> | undefined;

  constructor(host: Host, limits: ResourceLimits) {
    this.#host = host;
    this.#limits = limits;
    this.#prepareSpare();
  }

  /** Aborts when the pool closes. */
  get closeSignal(): AbortSignal {
    return this.#closeController.signal;
  }

  /** Waits while more than `maxLeakedThreads` terminated workers may still be running. */
  async waitForTerminations(maxLeakedThreads: number): Promise<void> {
    while (this.#pendingTerminations.size > maxLeakedThreads) await Promise.race(this.#pendingTerminations);
  }

  async take(): Promise<WorkerClient> {
    const spare = this.#spare ?? this.#startClient();
    this.#spare = undefined;
    const requestedAt = performance.now();
    const client = await spare;
    this.closeSignal.throwIfAborted();
    if (!client.isAlive) return this.take();
    scheduleReplacement(requestedAt, () => this.#prepareSpare());
    return client;
  }

  async waitForSpare(): Promise<void> {
    this.closeSignal.throwIfAborted();
    this.#prepareSpare();
    const spare = this.#spare;
    if ((await spare)?.isAlive || this.#spare !== spare) return;
    // The spare was lost with its frame.
    this.#spare = undefined;
    await this.waitForSpare();
  }

  close(reason: Error): void {
    for (const client of this.#liveClients) client.terminate();
    this.#closeController.abort(reason);
    this.#host.close(reason);
  }

  #prepareSpare(): void {
    if (this.#spare || this.closeSignal.aborted) return;
    const spare = (this.#spare = this.#startClient());
    spare.catch(() => {
      if (this.#spare === spare) this.#spare = undefined;
    });
  }

  async #startClient(): Promise<WorkerClient> {
    this.closeSignal.throwIfAborted();
    const worker = await this.#host.startWorker(this.#limits.maxMemoryBytes);
    await waitForHandshake(worker, this.closeSignal);
    const client = new WorkerClient(worker, this.#limits, (wasBusy) => {
      this.#liveClients.delete(client);
      if (wasBusy) this.#trackTermination();
    });
    this.#liveClients.add(client);
    return client;
  }

  #trackTermination(): void {
    const termination = new Promise<void>((resolve) => setTimeout(resolve, TERMINATION_DELAY_MS)).then(() => {
      this.#pendingTerminations.delete(termination);
    });
    this.#pendingTerminations.add(termination);
  }
}
