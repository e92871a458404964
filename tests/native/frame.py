"""Tests the `frame` preset, which is read from stdin, on real pandas."""

import os
import sys

import pandas

from pyfence import EvalSyntaxRejected, RuleEvalPermissionError, guarded_eval
from pyfence._guard.guarded_eval import install

df = pandas.DataFrame({"region": ["EU", "US", "EU"], "amount": [120.0, 80.0, 30.0]})
original_df = df.copy()
ALLOWED_SOURCES = [
    "df[df['region'] == 'EU']['amount'].sum()",
    "df.groupby('region')['amount'].mean()",
    "round(df['amount'].std(), 2)",
    "df.groupby('region').agg({'amount': ['min', 'max', 'count']})",
    "df['amount'].agg('median')",
    "df.agg({'amount': ['sum', 'std'], 'region': 'nunique'})",
    "df.groupby('region').agg(total=('amount', 'sum')).sort_values('total').head(1)",
    "df.groupby('region').describe()",
    "df.groupby('region').head(1)",
    "df.groupby('region')['amount'].value_counts()",
    "df.describe().loc['mean']",
    "df.dropna().fillna(0).tail(2).iloc[0]",
    "df['region'].value_counts()",
    "(df.shape, list(df.columns), len(df), max(df['amount'] * 2))",
]
expected_reprs = [repr(eval(source)) for source in ALLOWED_SOURCES]
install({"": sys.stdin.read()}, False)


def evaluate(source):
    try:
        return guarded_eval(source, names={"df": df})
    except (EvalSyntaxRejected, RuleEvalPermissionError) as error:
        return type(error)
    except ValueError as error:
        # `transform` wraps every exception in a ValueError.
        return type(error.__cause__)


for source, expected_repr in zip(ALLOWED_SOURCES, expected_reprs, strict=True):
    assert repr(evaluate(source)) == expected_repr, source

for source in ["df.to_csv('leak.csv')", "df.apply(lambda r: __import__)", "df.query('amount > 0')", "df.pipe(len)"]:
    assert evaluate(source) is EvalSyntaxRejected, source

for source in [
    "df.agg('to_csv', 0, 'leak.csv')",
    "df.agg('to_' + 'csv', path_or_buf='leak.csv')",
    "df.agg(['to_pickle'], 0, 'leak.csv')",
    "df.agg({'amount': 'to_csv'}, 0, 'leak.csv')",
    "df['amount'].agg('to_json', 0, 'leak.csv')",
    "df.agg('query', 0, 'amount > 0')",
    "df.agg('eval', 0, '1 + 1')",
    "df.agg('pipe', 0, len)",
    "df.agg('apply', 0, len)",
    "df.agg('transform', 0, 'to_csv')",
    "df.agg('aggregate', 0, 'to_csv')",
    "df.agg('__getattribute__', 0, 'to_csv')",
    "df.agg('__getattr__', 0, 'to_csv')",
    "df.agg('__setitem__', 0, 'amount', 0)",
    "df.groupby('region').agg('apply', len)",
    "df.groupby('region').agg('pipe', len)",
    "df.groupby('region').agg('_op_via_apply', 'to_csv', 'leak.csv')",
    "df.groupby('region')['amount'].agg(['apply'], len)",
]:
    assert evaluate(source) is RuleEvalPermissionError, source

assert df.equals(original_df) and not os.path.exists("leak.csv")
assert df.agg("to_csv").startswith(",region"), "the rules do not apply to trusted code"
print("done")
