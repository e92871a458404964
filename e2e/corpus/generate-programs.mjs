// Seeded valid programs. Each prints the order in which its parts are evaluated, through `t`.
const PRELUDE = `import contextlib
def t(n, value):
    print(n, end=' ')
    return value
class Box:
    __match_args__ = ('x', '_y')
    def __init__(self, x): self.x, self._y, self.__z = x, 2, 3
    def z(self, by=1):
        self.__z += by
        return self.__z
    @property
    def p(self): return t('get', self.x)
    @p.setter
    def p(self, value): self.x = t('set', value)
@contextlib.contextmanager
def ctx(n):
    try: yield t('enter', n)
    finally: t('exit', 0)
a, b, c, xs, d, o, f = 1, 2, 3, [1, 2, 3], {0: 1, 1: 2}, Box(1), abs
`;

function createRandom(seed) {
  let state = seed * 2654435761 + 1;
  const random = (n) => ((state = (Math.imul(state, 1664525) + 1013904223) >>> 0) % 65521) % n;
  const pick = (...choices) => choices[random(choices.length)];
  return { random, pick, generateAny: (...generators) => pick(...generators)() };
}

export function generateFormula(seed) {
  const { random, pick, generateAny } = createRandom(seed);
  const generateLiteral = () =>
    pick('0', '1', '2', '7', '00', '2.5', '.5', '3.', '1e3', '0x1f', '1_0', 'True', '2j', '18446744073709551617');
  const generateTerm = (depth) =>
    depth <= 0
      ? generateLiteral()
      : generateAny(
          () => `${pick('-', '-', '+')}${generateTerm(depth - 1)}`,
          () => `(${generateTerm(depth - 1)}) ** ${pick('2', '-1', '0.5', '0')}`,
          ...Array(4).fill(
            () =>
              `(${generateTerm(depth - 1)} ${pick(...'+ - * / // % < == >= !='.split(' '))} ${generateTerm(random(depth))})`,
          ),
          () => `${generateTerm(depth - 1)} ${pick(...'+ - * / <'.split(' '))} ${generateTerm(depth - 1)}`,
        );
  return generateTerm(3);
}

/** An odd seed puts the statements in a function, where variables compile to other instructions. */
export function generateProgram(seed) {
  const { random, pick, generateAny } = createRandom(seed);
  let traceCount = 0;
  const addTrace = (text) => `t(${++traceCount}, ${text})`;
  const pickName = () => pick('a', 'b', 'c');

  function generateNumber(depth = 3) {
    if (depth <= 0)
      return generateAny(
        pickName,
        () => `${random(5)}`,
        () => addTrace(pickName()),
      );
    const n = () => generateNumber(depth - 1 - random(2));
    return generateAny(
      () => addTrace(n()),
      () => `(${n()} ${pick('+', '-', '*', '&', '|', '+', '//', '//', '%')} ${n()})`,
      () => `(${n()} % 7) ** (${n()} % 4)`,
      () => `(-${addTrace(n())} ** ${addTrace('2')})`,
      () => `(${n()} ${pick('<', '==', '>=')} ${n()} ${pick('<', '!=')} ${n()})`,
      () => `(${n()} ${pick('and', 'or')} ${n()})`,
      () => `(${n()}\n  if ${n()}\n  else ${n()})`,
      () => `${addTrace('xs')}[${n()} % 3]`,
      () => `${addTrace('o')}.${pick('x', '_y', 'p', 'z()', `z(by=${n()})`)}`,
      () => `(lambda u, v=${n()}: u + v + ${n()})(${n()})`,
      () => `sum(${n()} for i in ${addTrace('xs')} if ${n()} for j in range(2))`,
      () => `sum([${n()} for i in ${addTrace('xs')} if ${n()}])`,
      () => `len({${n()}: ${n()}, **${addTrace('d')}})`,
      () => `len({${n()}: ${n()} for i in range(2)})`,
      () => `len(f"{(${n()}):>{(${n()}) % 5}}{a = }")`,
      () => `max(*${addTrace('xs')}, ${n()}, key=${addTrace('abs')})`,
      () => `pow(${n()}, 2, ${addTrace('5')})`,
      () => `getattr(${addTrace('o')}, ${addTrace("'p'")})`,
      () => `f(${n()})`,
      () => `${addTrace('xs')}[${n()}]`,
    );
  }

  const generateTarget = () =>
    generateAny(
      pickName,
      () => `${addTrace('o')}.${pick('x', '_y', 'p')}`,
      () => `${addTrace(pick('xs', 'd'))}[${generateNumber(1)} % 2]`,
    );
  const indent = (text) => text.replace(/^/gm, '    ');

  function generateStatement(depth, inLoop) {
    const generateBlock = (loop = inLoop) =>
      indent(Array.from({ length: 1 + random(2) }, () => generateStatement(depth - 1, loop)).join('\n'));
    const simpleGenerators = [
      () => `${generateTarget()} = ${generateTarget()} = ${generateNumber()} % 100`,
      () => `${generateTarget()} ${pick('+=', '-=', '^=')} ${generateNumber()} % 100`,
      () => `${generateTarget()} **= ${generateNumber(1)} % 2`,
      () => `${generateTarget()}, ${generateTarget()} = ${addTrace('b')}, (c := ${addTrace('a')})`,
      () => `print(${generateNumber()})`,
      () => `assert ${generateNumber()} != 4, ${generateNumber(1)}`,
      () => (inLoop ? `if ${generateNumber(1)}: ${pick('break', 'continue')}` : 'pass'),
    ];
    if (depth <= 0) return generateAny(...simpleGenerators);
    return generateAny(
      ...simpleGenerators,
      () =>
        `if ${generateNumber()}:\n${generateBlock()}\nelif ${generateNumber(1)}:\n${generateBlock()}\nelse:\n${generateBlock()}`,
      () => `for ${generateTarget()} in ${addTrace('range(2)')}:\n${generateBlock(true)}\nelse:\n${generateBlock()}`,
      () => `w${depth} = 2\nwhile (w${depth} := w${depth} - 1) >= ${addTrace('0')}:\n${generateBlock(true)}`,
      () =>
        `try:\n${generateBlock()}\nexcept ${addTrace(pick('ArithmeticError', 'Exception'))} as e:\n    print(repr(e))\nfinally:\n${generateBlock(false)}`,
      () => `with ctx(${generateNumber(1)}) as ${generateTarget()}:\n${generateBlock()}`,
      () =>
        `match ${addTrace(pick('o', 'xs', 'd', 'a'))}:\n    case Box(u, v) if ${generateNumber(1)}: print(u, v)\n    case [u, *_] | {0: u} | int(u):\n${indent(generateBlock())}`,
      () =>
        `def g(u=${generateNumber(1)}):\n    'doc'\n    global a, b, c\n${generateBlock(false)}\n    yield ${generateNumber(1)}\n    yield from xs\nprint(g.__doc__, list(g()))`,
      () =>
        `@${addTrace('lambda k: k')}\nclass K(${addTrace('Box')}):\n    k = ${generateNumber(1)}\n    def z(self, by=1): return super().z(by) + self.k\no = K(${generateNumber(1)})`,
    );
  }

  const body = Array.from({ length: 4 }, () => generateStatement(2, false)).join('\n');
  const value = `(a, b, c, xs, d, vars(o), ${generateNumber()})`;
  if (seed % 2 === 0) return `${PRELUDE}${body}\n${value}`;
  return `${PRELUDE}def main(a, b, c, xs, d, o):\n${indent(`${body}\nreturn ${value}`)}\nmain(a, b, c, xs, d, o)`;
}
