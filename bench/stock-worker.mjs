// The reference: stock Pyodide in a worker, with no guard.
import { loadPyodide } from '/pyodide/pyodide.mjs';

const pyodidePromise = loadPyodide({ stdout: (line) => postMessage({ line }) });
let resolveCall;
const callTool = (argument) => new Promise((resolve) => ((resolveCall = resolve), postMessage({ call: argument })));

async function listWheelUrls(names, directoryUrl) {
  const { packages } = await (await fetch(new URL('pyodide-lock.json', directoryUrl))).json();
  const allNames = new Set(names);
  for (const name of allNames) for (const dependency of packages[name].depends) allNames.add(dependency);
  return [...allNames].map((name) => new URL(packages[name].file_name, directoryUrl).href);
}

// So that a Python exception reaches the page's `onerror`.
self.onunhandledrejection = ({ reason }) => reportError(reason);

onmessage = async ({ data }) => {
  if ('toolResult' in data) return resolveCall(data.toolResult);
  const { source, names, isAsync, packages, packagesUrl } = data;
  const pyodide = await pyodidePromise;
  // Not loadPackage, which needs metadata that the test wheels lack.
  for (const url of packages ? await listWheelUrls(packages, new URL(packagesUrl, location.href)) : []) {
    const extractDir = '/lib/python3.14/site-packages';
    pyodide.unpackArchive(await (await fetch(url)).arrayBuffer(), 'zip', { extractDir });
  }
  if (isAsync && !pyodide.globals.has('async_tool')) pyodide.globals.set('async_tool', callTool);
  const globals = names && pyodide.toPy(names);
  const result = isAsync ? await pyodide.runPythonAsync(source) : pyodide.runPython(source, { globals });
  postMessage({ value: result?.toJs?.({ dict_converter: Object.fromEntries }) ?? result });
  result?.destroy?.();
  globals?.destroy();
};
