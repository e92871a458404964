// Runs in the page. A side is 'current', 'baseline' or 'stock'; report.mjs describes a row.
import { limitRounds } from './settings.mjs';
import { getMedian } from './statistics.mjs';

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** The mean duration of `repeatCount` consecutive calls, in milliseconds. */
export async function timeCalls(action, repeatCount = 1) {
  const startTime = performance.now();
  for (let i = 0; i < repeatCount; i++) await action(i);
  return (performance.now() - startTime) / repeatCount;
}

export async function measureMedian(roundCount, measure) {
  const figures = [];
  for (let round = 0; round < limitRounds(roundCount); round++) figures.push(await measure());
  return getMedian(figures);
}

/**
 * Calls `measure(side, round)` for each side in turn, so that noise affects all equally. Returns the median for 'current',
 * and for each other side that figure times the median of its ratios to 'current'.
 */
export async function measureAlternately(sides, roundCount, measure) {
  const rounds = [];
  for (let round = 0; round < limitRounds(roundCount); round++) {
    const figures = {};
    for (const side of round % 2 ? sides.toReversed() : sides) figures[side] = await measure(side, round);
    rounds.push(figures);
  }
  const currentTimes = rounds.map(({ current }) => current);
  const getScaledMedian = (side) =>
    getMedian(currentTimes) * getMedian(rounds.map((each) => each[side] / each.current));
  return {
    ...Object.fromEntries(sides.map((side) => [side, getScaledMedian(side)])),
    fastest: Math.min(...currentTimes),
  };
}

/** Times `call(side, callIndex)`, whose result must be the same on every side. Each call of a side has a new index. */
export async function compareSides(name, sides, call, { roundCount = 7, repeatCount = 1, ...targets } = {}) {
  const expected = JSON.stringify(await call(sides[0], 0));
  for (const side of sides.slice(1)) {
    const actual = JSON.stringify(await call(side, 0));
    if (actual === expected) continue;
    throw new Error(`${name}: ${sides[0]} returned ${expected?.slice(0, 99)}, but ${side} ${actual?.slice(0, 99)}`);
  }
  const figures = await measureAlternately(sides, roundCount, (side, round) =>
    timeCalls((i) => call(side, 1 + round * repeatCount + i), repeatCount),
  );
  return { name, ...figures, ...targets };
}
