// The tools that the model's code may call, backed by sample order data.
const ORDERS = [
  { id: 1041, customer: 'Harbour Books', amount: 420, currency: 'GBP', status: 'unpaid' },
  { id: 1042, customer: 'Café Lumen', amount: 310, currency: 'EUR', status: 'paid' },
  { id: 1043, customer: 'Nordlys Studio', amount: 5200, currency: 'NOK', status: 'unpaid' },
  { id: 1044, customer: 'Harbour Books', amount: 180, currency: 'GBP', status: 'unpaid' },
  { id: 1045, customer: 'Café Lumen', amount: 640, currency: 'EUR', status: 'unpaid' },
  { id: 1046, customer: 'Nordlys Studio', amount: 1900, currency: 'NOK', status: 'paid' },
];
const EURO_RATES = new Map([
  ['EUR', 1],
  ['GBP', 1.17],
  ['NOK', 0.086],
]);

export interface Tool {
  params: string[];
  description: string;
  call: (...args: unknown[]) => unknown;
}

export const TOOLS: Record<string, Tool> = {
  orders: {
    params: ['status'],
    description: 'The "paid" or "unpaid" orders, as dicts with id, customer, amount and currency.',
    call(status) {
      if (status !== 'paid' && status !== 'unpaid') throw new Error('status must be "paid" or "unpaid"');
      return ORDERS.filter((order) => order.status === status);
    },
  },
  euro_rate: {
    params: ['currency'],
    description: 'What one unit of the currency is worth in euros.',
    call(currency) {
      const rate = EURO_RATES.get(String(currency));
      if (rate === undefined) throw new Error(`the currencies are ${[...EURO_RATES.keys()].join(', ')}`);
      return rate;
    },
  },
};

export const formatSignature = (name: string, { params }: Tool): string => `${name}(${params.join(', ')})`;
