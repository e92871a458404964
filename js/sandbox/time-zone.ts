// Chooses Python's local time zone.
import { expectString } from '../support/validate.ts';

const isKnownZone = (name: string): boolean => TIME_ZONE_NAMES.split(' ').includes(name);

export function parseTimeZone(value: unknown): string {
  const name = expectString(value, 'timeZone');
  if (name === 'UTC' || isKnownZone(name)) return name;
  throw new TypeError(`timeZone: '${name}' is not an IANA time zone name, such as 'Europe/Berlin' or 'UTC'`);
}

/** A host whose zone has no name in the database gets its current UTC offset, in minutes. */
export function getHostTimeZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return isKnownZone(timeZone) ? timeZone : String(-new Date().getTimezoneOffset());
}
