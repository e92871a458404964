import { StreamLanguage } from '@codemirror/language';

/** Syntax highlighting for rule text. */
export const ruleLanguage = StreamLanguage.define({
  token(stream) {
    if (stream.match(/#.*/)) return 'comment';
    if (stream.sol() && stream.match(/[^=#]+(?==)/)) return 'className';
    if (stream.match(/(DENY|ALLOW):/)) return 'keyword';
    if (stream.match(/\d[\w.]*/)) return 'number';
    if (!stream.match(/\w+/)) stream.next();
    return null;
  },
});
