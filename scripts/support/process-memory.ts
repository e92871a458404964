// Measures the memory of the browsers that this process started. Linux only.
import { readdirSync, readFileSync } from 'node:fs';

const SAMPLE_INTERVAL_MS = 4;

/** Returns a numeric field of /proc/<pid>/<file>, or 0 if the process has exited. */
function readProcessField(pid: number, file: string, field: string): number {
  try {
    return Number(new RegExp(`^${field}:\\s*(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

function listDescendants(): number[] {
  const pids = readdirSync('/proc').map(Number).filter(Number.isInteger);
  const childrenByParent = Map.groupBy(pids, (pid) => readProcessField(pid, 'status', 'PPid'));
  const tree = new Set([process.pid]);
  for (const pid of tree) for (const child of childrenByParent.get(pid) ?? []) tree.add(child);
  return [...tree].slice(1);
}

/** In MB, with shared pages counted once. */
export const getBrowserMemory = (): number =>
  listDescendants().reduce((sum, pid) => sum + readProcessField(pid, 'smaps_rollup', 'Pss') / 1000, 0);

/** `getPeak` returns the largest growth since this call, in MB. A process that shrinks counts as 0. */
export function watchMemory(): { getPeak(): number; stop(): void } {
  // Not Pss, which is too slow to read at this interval.
  const getResidentMb = (pid: number): number => readProcessField(pid, 'status', 'RssAnon') / 1000;
  const baselines = listDescendants().map((pid) => ({ pid, initialMb: getResidentMb(pid) }));
  let peakMb = 0;
  function getPeak(): number {
    const growthMb = baselines.reduce(
      (sum, { pid, initialMb }) => sum + Math.max(getResidentMb(pid) - initialMb, 0),
      0,
    );
    return (peakMb = Math.max(peakMb, growthMb));
  }
  const timer = setInterval(getPeak, SAMPLE_INTERVAL_MS);
  return { getPeak, stop: () => clearInterval(timer) };
}
