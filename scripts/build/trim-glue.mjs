// Trims Pyodide's JavaScript to what the worker can reach. Each new worker parses and runs all of it, and most of it
// serves the FFI, WebGL and SDL, or gives each of 8,000 exports a variable and a slot in the function table.
// It is JavaScript because it ships in the package, and Node does not strip types under node_modules.
import ts from 'typescript';

// The members of the module that js/worker reads; js/worker/pyodide/emscripten.d.ts has their types.
const USED_MEMBERS = `FS MEMFS ENV HEAPU8 wasmTable loadWebAssemblyModule
  _sbrk _emscripten_stack_get_base _emscripten_stack_get_end`.split(/\s+/);
const UNUSED_INITIALIZATION =
  /^pyodide_js_init\(|MainLoop|miniTempWebGL|tempFixedLength|^registerWasmPlugin|setImmediate/;

/** @type {[original: string, replacement: string][]} */
const REPLACEMENTS = [
  // Symbols are then found when a library asks for them. Only compiled packages need `linkEverySymbol`: they compare
  // the addresses of functions, and may define a symbol that the interpreter has too.
  ['mergeLibSymbols(wasmExports,"main");', 'Object.setPrototypeOf(wasmImports,origExports);'],
  // They are linked to each `pyfence_override_NAME` of the runtime in place of NAME (wasm/runtime/limits/allocator.cpp).
  [
    'updateGOT(origExports);',
    `functionsInTableMap=new WeakMap;
     Module.linkEverySymbol=()=>{updateTableMap(0,wasmTable.length);updateGOT(origExports);
       for(const[symbol,address]of Object.entries(GOT)){
         const name=/^pyfence_override_(.+)/.exec(symbol)?.[1];
         if(!name)continue;
         GOT[name]=address;
         Object.defineProperty(wasmImports,name,{value:wasmTable.get(address.value)})}};`,
  ],
  [
    'wasmExports=Object.assign({},wasmExports);',
    'wasmExports=Object.create(new Proxy({},{get:(_,n)=>wasmImports[n]}));',
  ],
  ['resolveGlobalSymbol("main")', 'resolveGlobalSymbol("__main_argc_argv")'],
  ['Object.keys(lib.exports).indexOf(symbol)', '(symbol in lib.exports&&!(symbol in{})?0:-1)'],
  // A call from one shared library to another goes through this stub, and JSPI cannot suspend under JavaScript.
  ['return resolved(...args)', 'Module.jsFrames++;try{return resolved(...args)}finally{Module.jsFrames--}'],
];

// The C library's functions that are written in JavaScript, and that only a compiled package might call.
const PACKAGE_IMPORTS = `strptime strptime_l __asctime_r emscripten_get_now_res emscripten_out emscripten_err
  _Unwind_Backtrace _Unwind_GetIPInfo _Unwind_FindEnclosingFunction`.split(/\s+/);

/** Text that is kept if `owner` is used, or always if it has none. @typedef {{ text: string, owner?: string }} Fragment */

/** @param {ts.ObjectLiteralExpression} table @param {Set<string>} imported */
function filterImportTable(table, imported) {
  const rows = table.properties.filter((row) => imported.has(row.name?.getText() ?? ''));
  return `{${rows.map((row) => row.getText()).join()}}`;
}

/** @param {ts.Statement} statement @param {Set<string>} imported @returns {Fragment[]} */
function splitStatement(statement, imported) {
  const text = statement.getText();
  if (ts.isVariableStatement(statement)) {
    const keyword = statement.getFirstToken()?.getText();
    return statement.declarationList.declarations.map((declaration) => {
      const [owner, value] = [declaration.name.getText(), declaration.initializer];
      const isImportTable = owner === 'wasmImports' && value && ts.isObjectLiteralExpression(value);
      const body = isImportTable ? `${owner}=${filterImportTable(value, imported)}` : declaration.getText();
      return { text: `${keyword} ${body};`, owner: ts.isIdentifier(declaration.name) ? owner : undefined };
    });
  }
  if (ts.isFunctionDeclaration(statement) && statement.name?.text === 'assignWasmExports') {
    const lines = statement.body?.statements.map((line) => `${line.getText()};`) ?? [];
    const assignments = lines.map((line) => ({
      text: line,
      owner: /([\w$]+)=(?:Module\S*?=)?wasmExports/.exec(line)?.[1],
    }));
    return [{ text: 'function assignWasmExports(wasmExports){' }, ...assignments, { text: '}' }];
  }
  if (text.startsWith('function pyodide_js_init(')) return [{ text: 'function pyodide_js_init(){abort("no FFI")}' }];
  if (ts.isFunctionDeclaration(statement)) return [{ text, owner: statement.name?.text }];
  const published = /^Module\["([\w$]+)"\]=/.exec(text)?.[1];
  if (published) return [{ text, owner: `Module.${published}` }];
  if (UNUSED_INITIALIZATION.test(text)) return [];
  return [{ text: `${text};`, owner: /^([\w$]+)\.(?:sig|stub)=/.exec(text)?.[1] }];
}

/** Treats every identifier in a kept fragment as a use of that name, which can only keep too much. @param {Fragment[]} fragments */
function selectReachable(fragments) {
  /** @type {Map<string | undefined, string[]>} */
  const byOwner = new Map();
  for (const { owner, text } of fragments) byOwner.set(owner, [...(byOwner.get(owner) ?? []), text]);
  const used = new Set([undefined, ...USED_MEMBERS.flatMap((name) => [name, `Module.${name}`])]);
  for (const name of used) {
    const words = (byOwner.get(name) ?? []).join(' ').matchAll(/(?:Module\.)?([\w$]+)/g);
    for (const [member, word] of words) used.add(member).add(word);
  }
  return fragments.filter(({ owner }) => used.has(owner));
}

/** @param {string} glue the text of pyodide.asm.mjs @param {WebAssembly.Module} pyodide */
export function trimGlue(glue, pyodide) {
  for (const [original, replacement] of REPLACEMENTS) {
    if (glue.split(original).length !== 2)
      throw new Error(`Pyodide's JavaScript has changed: expected exactly one occurrence of ${original}`);
    glue = glue.replace(original, replacement);
  }
  const functions = WebAssembly.Module.imports(pyodide).filter(({ kind }) => kind === 'function');
  const imported = new Set([...PACKAGE_IMPORTS, ...functions.map(({ name }) => name)]);
  const factory = ts
    .createSourceFile('glue.js', glue, ts.ScriptTarget.Latest, true)
    .statements.find(ts.isFunctionDeclaration);
  const fragments = factory?.body?.statements.flatMap((statement) => splitStatement(statement, imported)) ?? [];
  const body = selectReachable(fragments).map(({ text }) => text);
  return `export default async function (moduleArg) {\n${body.join('\n')}\n}`;
}
