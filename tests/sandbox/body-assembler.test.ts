import assert from 'node:assert/strict';
import { test } from 'node:test';
import { BodyAssembler } from '../../js/pool/body-assembler.ts';
import { BODY_PART_BYTES } from '../../js/protocol/limits.ts';

const TOTAL_BYTES = BODY_PART_BYTES + 2;

function addFirstPart(): BodyAssembler {
  const assembler = new BodyAssembler(TOTAL_BYTES);
  assembler.addPart(new Uint8Array(BODY_PART_BYTES).fill(1), TOTAL_BYTES);
  return assembler;
}

test('the parts become the body of the next message only', () => {
  const assembler = addFirstPart();
  assembler.addPart(Uint8Array.of(2, 3), TOTAL_BYTES);
  const [message, nextMessage] = [{ body: new Uint8Array() }, { body: Uint8Array.of(4) }];
  assembler.completeMessage(message);
  assembler.completeMessage(nextMessage);
  assert.deepEqual([...message.body.subarray(BODY_PART_BYTES - 1)], [1, 2, 3]);
  assert.deepEqual([...nextMessage.body], [4]);
});

test('a body over the limit, a part of the wrong size and a missing part are refused', () => {
  assert.throws(() => addFirstPart().addPart(Uint8Array.of(2, 3), TOTAL_BYTES + 1), /must have between/);
  assert.throws(() => addFirstPart().addPart(Uint8Array.of(2), TOTAL_BYTES), /wrong size/);
  assert.throws(() => addFirstPart().completeMessage({ body: new Uint8Array() }), /incomplete/);
});
