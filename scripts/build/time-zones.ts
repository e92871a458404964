// The IANA time zone database that the snapshot holds. conda-forge installs it with the toolchain's Python.
import { readFileSync } from 'node:fs';

export const TIME_ZONE_DIRECTORY = '.toolchain/build/share/zoneinfo';
/** The whole database as text. */
export const TIME_ZONE_SOURCE = `${TIME_ZONE_DIRECTORY}/tzdata.zi`;

/** The names of its zones and links. */
export function listTimeZones(): string[] {
  return Array.from(
    readFileSync(TIME_ZONE_SOURCE, 'utf8').matchAll(/(?<=^(?:Z|L \S+) )\S+/gm),
    ([name]) => name,
  ).sort();
}
