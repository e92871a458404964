// How far the browser's memory rises during a call. Each side of each series has a browser profile of its own.
import { setTimeout as sleep } from 'node:timers/promises';
import { watchMemory } from '../scripts/support/process-memory.ts';

// Runs in the page. The inputs, the workers and a first call's compiled code exist before the sampling begins.
async function prepareCalls([seriesIndex, side, sizes]) {
  const { callSeries, SERIES } = await import('/bench/series.mjs');
  const { openSide } = await import('/bench/sides.mjs');
  const series = Object.values(SERIES).flat()[seriesIndex];
  const client = await openSide(side, series);
  const inputs = sizes.map((size) => series.createInput(size));
  window.callAtSize = async (index) => void (await callSeries(series, side, client, inputs[index], index + 1));
  await callSeries(series, side, client, series.createInput(series.sizes[0]), 0);
}

// Runs in the page.
async function listSeries() {
  const { getRows, SERIES } = await import('/bench/series.mjs');
  const { isRowSelected } = await import('/bench/settings.mjs');
  return Object.values(SERIES)
    .flat()
    .map((series) => ({
      hasStock: 'callStock' in series,
      rows: getRows(series).filter(({ name }) => isRowSelected(name)),
    }));
}

export async function measureMemory(withPage, builds) {
  const allSeries = await withPage((page) => page.evaluate(listSeries));
  for (const [seriesIndex, { hasStock, rows }] of allSeries.entries()) {
    if (rows.length === 0) continue;
    for (const side of hasStock ? [...builds, 'stock'] : builds) {
      await withPage(async (page) => {
        await page.evaluate(prepareCalls, [seriesIndex, side, rows.map(({ size }) => size)]);
        await sleep(1000);
        const sampler = watchMemory();
        for (const [index, row] of rows.entries()) {
          await page.evaluate((index) => window.callAtSize(index), index);
          row[side] = sampler.getPeak();
        }
        sampler.stop();
      });
    }
  }
  return allSeries.flatMap(({ rows }) => rows.map((row) => ({ ...row, unit: 'MB' })));
}
