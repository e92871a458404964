// Parses and prints lists of sources on this worker's own stack.
import { parentPort, workerData } from 'node:worker_threads';
import { loadProbe } from './probe.mjs';

const probe = await loadProbe();
parentPort.postMessage(workerData.map((sources) => sources.map((source) => probe.accepts(source))));
