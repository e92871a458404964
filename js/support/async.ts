/** Yields to the event loop. Does not use setTimeout, which background tabs throttle to once a second. */
export function waitForNextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
}
