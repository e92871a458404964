// Runs in the page. Opens a build of pyfence, or stock Pyodide, warm and idle.
export function getValue(result) {
  if (result.status !== 'ok') throw new Error(result.text);
  return result.value;
}

async function openBuild(build, { preset = 'python', setup }) {
  const { createSandbox, presets } = await import(`/${build}/index.js`);
  const sandbox = await createSandbox({ policy: presets[preset], setup });
  const run = async (source, options) => getValue(await sandbox.run(source, options));
  const { signal } = new AbortController();
  let kernel;
  async function runCell(source) {
    kernel ??= await sandbox.kernel({ functions: { tool: (n) => n, async_tool: { call: (n) => n, async: true } } });
    return getValue(await kernel.run(source, { signal, maxCalls: 1e4, onOutput() {} }));
  }
  await run('1');
  await sandbox.ready();
  return { sandbox, run, runCell, close: () => sandbox.close() };
}

export function startStockWorker() {
  const worker = new Worker(new URL('./stock-worker.mjs', import.meta.url), { type: 'module' });
  return {
    run: (source, { names, isAsync = false, packages, packagesUrl } = {}) =>
      new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => {
          if ('call' in data) worker.postMessage({ toolResult: data.call });
          else if ('value' in data) resolve(data.value);
        };
        worker.onerror = ({ message }) => reject(new Error(`stock Pyodide failed: ${message}`));
        worker.postMessage({ source, names, isAsync, packages, packagesUrl });
      }),
    close: () => worker.terminate(),
  };
}

/** `preset` and `setup` configure pyfence; `prelude` is run in stock Pyodide. */
export async function openSide(side, options) {
  if (side !== 'stock') return openBuild(side, options);
  const worker = startStockWorker();
  await worker.run(options.prelude ?? '1');
  return worker;
}
