import assert from 'node:assert/strict';
import { test } from 'node:test';
import { TaskQueue } from '../../js/sandbox/task-queue.ts';
import { isSettled } from './support/clock.ts';

const createQueue = (): TaskQueue => new TaskQueue(() => undefined);
const getCancelledResult = (): string => 'cancelled';

test('a task starts only after the previous one has ended', async () => {
  const [queue, firstTask] = [createQueue(), Promise.withResolvers<string>()];
  const results = [queue.add(() => firstTask.promise), queue.add(() => Promise.resolve('second'))] as const;
  assert.equal(await isSettled(results[1]), false);
  firstTask.resolve('first');
  assert.deepEqual(await Promise.all(results), ['first', 'second']);
});

test('a task that rejects does not affect the next', async () => {
  const queue = createQueue();
  await assert.rejects(
    queue.add(() => Promise.reject(new Error('failed'))),
    /failed/,
  );
  assert.equal(await queue.add(() => Promise.resolve(1)), 1);
});

test('a queued task that is cancelled settles at once and never runs', async ({ mock }) => {
  const [queue, controller, firstTask] = [createQueue(), new AbortController(), Promise.withResolvers<void>()];
  const task = mock.fn(() => Promise.resolve('ran'));
  void queue.add(() => firstTask.promise);
  const result = queue.add(task, [controller.signal], getCancelledResult);
  controller.abort();
  assert.equal(await result, 'cancelled');
  firstTask.resolve();
  await queue.add(() => Promise.resolve());
  assert.equal(task.mock.callCount(), 0);
});

test('`begin` returns false if the task was cancelled while it prepared', async () => {
  const [controller, beginResult] = [new AbortController(), Promise.withResolvers<boolean>()];
  const task = (begin: () => boolean): Promise<string> => {
    controller.abort();
    beginResult.resolve(begin());
    return Promise.resolve('ran');
  };
  assert.equal(await createQueue().add(task, [controller.signal], getCancelledResult), 'cancelled');
  assert.equal(await beginResult.promise, false);
});

test('after `begin`, a signal leaves the result to the task', async () => {
  const controller = new AbortController();
  const task = (begin: () => boolean): Promise<string> => {
    begin();
    controller.abort();
    return Promise.resolve('ran');
  };
  assert.equal(await createQueue().add(task, [controller.signal], getCancelledResult), 'ran');
});

test('a task rejects if the queue has closed before its turn', async () => {
  const controller = new AbortController();
  const result = new TaskQueue(() => controller.signal.throwIfAborted()).add(() => Promise.resolve());
  controller.abort(new Error('closed'));
  await assert.rejects(result, /closed/);
});
