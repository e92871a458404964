// A scripted model. Only its replies are fixed: the checks, runs and tool calls are real.
import type { Model } from './model.ts';

export const REPLAYED_TASK = 'Which customer owes us the most, in euros?';

const REPLY_DELAY_MS = 500;

const SCRIPTED_REPLIES = [
  `I'll fetch the unpaid orders and add them up by customer.
\`\`\`python
from collections import defaultdict

owed = defaultdict(float)
for order in orders("unpaid"):
    owed[order["customer"]] += order["amount"] * euro_rate(order["currency"])
max(owed, key=owed.get)
\`\`\``,
  `Imports are not allowed here. A plain dict will do.
\`\`\`python
owed = {}
for order in orders("unpaid"):
    euros = order["amount"] * euro_rate(order["currency"])
    owed[order["customer"]] = owed.get(order["customer"], 0) + euros
name = max(owed, key=owed.get)
f"{name}, with {owed[name]:.2f} euros"
\`\`\``,
];

export const replayModel: Model = async (messages, signal) => {
  await new Promise((resolve) => setTimeout(resolve, REPLY_DELAY_MS));
  signal.throwIfAborted();
  const turnIndex = messages.filter(({ role }) => role === 'assistant').length;
  const result = messages.at(-1)?.content.replace(/^'|'$/g, '');
  return SCRIPTED_REPLIES[turnIndex] ?? `The customer who owes the most is ${result}.`;
};
