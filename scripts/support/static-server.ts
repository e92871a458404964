// A static file server on the loopback address, with none of the headers that cross-origin isolation needs.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { extname, join, normalize } from 'node:path';

/** Directories by URL prefix, such as `{ '/dist/': 'dist', '/': 'web' }`. The first match wins. */
export type Mounts = Record<string, string>;

export interface StaticServer extends Disposable {
  server: Server;
  url: string;
  close(): void;
}

const CONTENT_TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript',
  '.mjs': 'text/javascript',
  '.css': 'text/css',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain; charset=utf-8',
  '.wasm': 'application/wasm',
};

async function readMountedFile(mounts: Mounts, url: string): Promise<{ body: Buffer; contentType: string }> {
  const path = normalize(decodeURIComponent(new URL(url, 'http://localhost').pathname));
  const mount = Object.entries(mounts).find(([prefix]) => path.startsWith(prefix));
  if (!mount) throw new Error(`no mount matches ${path}`);
  const [prefix, directory] = mount;
  const file = join(directory, path.slice(prefix.length), path.endsWith('/') ? 'index.html' : '');
  return { body: await readFile(file), contentType: CONTENT_TYPES[extname(file)] ?? 'application/octet-stream' };
}

export async function serve(
  mounts: Mounts,
  { port = 0, headers = {} }: { port?: number; headers?: Record<string, string> } = {},
): Promise<StaticServer> {
  const server = createServer((request, response) => {
    readMountedFile(mounts, request.url ?? '/').then(
      ({ body, contentType }) => response.writeHead(200, { 'content-type': contentType, ...headers }).end(body),
      () => response.writeHead(404, headers).end('Not found'),
    );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  function close(): void {
    server.close();
    server.closeAllConnections();
  }
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close, [Symbol.dispose]: close };
}
