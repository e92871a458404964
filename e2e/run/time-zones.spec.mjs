import { expect, loadTestPage, py, test } from '../support/fixtures.mjs';

const IMPORTS = 'import time\nfrom datetime import UTC, datetime, timedelta\n';

const runInZone = (app, timeZone, source, preset = 'python') =>
  app.evaluate(
    async ([timeZone, source, preset]) => {
      const { value, error } = await (await getSandbox({ policy: pyfence.presets[preset], timeZone })).run(source);
      return error ? `${error.type}: ${error.message}` : value;
    },
    [timeZone, IMPORTS + source, preset],
  );

for (const timezoneId of ['Europe/Berlin', 'America/Los_Angeles']) {
  test(`in ${timezoneId}, 1 March stays 1 March in both directions by default`, async ({ browser, site }) => {
    await using page = await browser.newPage({ timezoneId });
    await loadTestPage(page, site.url);
    const results = await page.evaluate(async () => {
      const sandbox = await getSandbox({ policy: pyfence.presets.python });
      const names = { d: new Date(2024, 2, 1) };
      const { value } = await sandbox.run('import datetime\nd.ctime(), datetime.datetime(2024, 3, 1)', { names });
      const { passed } = await sandbox.grade({
        fname: 'f',
        source: 'import time\ndef f(): return time.localtime(0).tm_gmtoff',
        tests: ['assert f() == 0'],
        secs: 60,
        total: 60,
      });
      return { inPython: value[0], returnedOffsetMs: value[1] - names.d, isGradedInUtc: passed };
    });
    expect(results).toEqual({ inPython: 'Fri Mar  1 00:00:00 2024', returnedOffsetMs: 0, isGradedInUtc: true });
  });
}

test('the time module follows timeZone', async ({ app }) => {
  const source = py`
    winter, summer = time.localtime(1704067200), time.localtime(1719792000)
    [time.tzname, time.timezone, time.altzone, time.daylight,
     [(time.strftime('%H %Z %z', moment), moment.tm_isdst, time.mktime(moment)) for moment in (winter, summer)]]`;
  expect(await runInZone(app, 'Europe/Berlin', source)).toEqual([
    ...[['CET', 'CEST'], -3600, -7200, 1],
    [
      ['01 CET +0100', 0, 1704067200],
      ['02 CEST +0200', 1, 1719792000],
    ],
  ]);
  expect(await runInZone(app, 'Australia/Sydney', 'time.tzname, time.timezone')).toEqual([['AEST', 'AEDT'], -36000]);
});

test('mktime resolves repeated and skipped times by tm_isdst, and normalizes fields that are out of range', async ({
  app,
}) => {
  const source = py`
    def to_utc(*fields, isdst):
        return time.strftime('%m-%d %H:%M', time.gmtime(time.mktime((2024, *fields, 0, 0, 0, isdst))))
    [to_utc(10, 27, 2, 30, isdst=1), to_utc(10, 27, 2, 30, isdst=0), to_utc(3, 31, 2, 30, isdst=-1),
     to_utc(7, 1, 12, 0, isdst=0), to_utc(13, 32, 12, 0, isdst=-1)]`;
  const expected = ['10-27 00:30', '10-27 01:30', '03-31 01:30', '07-01 11:00', '02-01 11:00'];
  expect(await runInZone(app, 'Europe/Berlin', source)).toEqual(expected);
});

test('datetime follows timeZone, with folds and in the far future', async ({ app }) => {
  const source = py`
    now = datetime.now()
    dict(is_now_local=abs(now.astimezone(UTC) - datetime.now(UTC)) < timedelta(minutes=10),
         fold=datetime.fromtimestamp(1729992600).fold,
         far_future=datetime(2400, 7, 1, tzinfo=UTC).astimezone().strftime('%H %Z'),
         repeated_hour=datetime(2024, 10, 27, 2, 30, fold=1))`;
  expect(await runInZone(app, 'Europe/Berlin', source)).toEqual({
    is_now_local: true,
    fold: 1,
    far_future: '02 CEST',
    repeated_hour: new Date(1729992600_000),
  });
});

test('a Date keeps its millisecond over the whole range of datetime', async ({ app }) => {
  const dates = ['9999-12-31T23:59:59.999Z', '0001-01-01T00:00:00.001Z', '1969-12-31T23:59:59.999Z'];
  for (const timeZone of ['UTC', 'Europe/Berlin', 'America/Los_Angeles']) {
    const results = await app.evaluate(
      async ([timeZone, texts]) => {
        const sandbox = await getSandbox({ policy: pyfence.presets.python, timeZone });
        const names = { dates: texts.map((text) => new Date(text)) };
        return (await sandbox.run('dates, [date.microsecond for date in dates]', { names })).value;
      },
      [timeZone, dates],
    );
    expect(results).toEqual([dates.map((text) => new Date(text)), [999_000, 1000, 999_000]]);
  }
});

test('the zone applies in setup, after restores, in a map and in a kernel', async ({ app }) => {
  const names = await app.evaluate(async () => {
    const source = 'import time\ntime.localtime(0).tm_zone + time.tzname[0]';
    const names = [];
    for (const setup of [undefined, "import time\nassert time.tzname[0] == 'JST'"]) {
      const sandbox = await pyfence.createSandbox({ policy: pyfence.presets.python, timeZone: 'Asia/Tokyo', setup });
      for (let index = 0; index < 3; index++) names.push((await sandbox.run(source)).value);
      names.push((await sandbox.map(source, [{}]))[0].value, (await (await sandbox.kernel()).run(source)).value);
      sandbox.close();
    }
    return names;
  });
  expect(names).toEqual(Array(10).fill('JSTJST'));
});

test("a grade's timeZone applies in each io test and in the assert runner", async ({ grade }) => {
  const program = { kind: 'io', source: 'import time\nprint(time.localtime(0).tm_hour)' };
  const assertion = { fname: 'f', source: 'import datetime\ndef f(): return datetime.datetime(1970, 1, 2)' };
  const reports = {
    io: await grade({ ...program, tests: Array(3).fill({ stdout: '9' }), timeZone: 'Asia/Tokyo' }),
    assert: await grade({ ...assertion, tests: ['assert f().timestamp() == 54000'], timeZone: 'Asia/Tokyo' }),
    defaultZone: await grade({ ...assertion, tests: ['assert f().timestamp() == 86400'] }),
  };
  expect(reports).toMatchObject({ io: { passed: true }, assert: { passed: true }, defaultZone: { passed: true } });
});

test('an unknown zone throws a TypeError that names it', async ({ app }) => {
  const messages = await app.evaluate(async () => [
    await pyfence.createSandbox({ timeZone: 'Europe/Berlim' }).catch(String),
    await (await getSandbox()).grade({ kind: 'io', source: '', tests: [], timeZone: 'Europe/Berlim' }).catch(String),
  ]);
  expect(messages).toEqual(Array(2).fill(expect.stringMatching(/^TypeError: .*'Europe\/Berlim'/)));
});

test('zoneinfo loads every zone without a package or an import', async ({ app }) => {
  const source = py`
    import sys
    modules = set(sys.modules)
    import zoneinfo
    zones = [zoneinfo.ZoneInfo(key) for key in zoneinfo.available_timezones()]
    dict(has_all_zones=len(zones) > 590, name=datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo('US/Eastern')).tzname(),
         imported=list(set(sys.modules) - modules))`;
  expect(await runInZone(app, 'UTC', source, 'unguarded')).toEqual({ has_all_zones: true, name: 'EDT', imported: [] });
});

test('zoneinfo works in guarded code that may import it', async ({ app }) => {
  const value = await app.evaluate(async () => {
    const sandbox = await getSandbox({ policy: `${pyfence.presets.python}eval-import=zoneinfo` });
    const source = "import datetime, zoneinfo\ndatetime.datetime(2024, 1, 1, tzinfo=zoneinfo.ZoneInfo('Asia/Tokyo'))";
    return (await sandbox.run(source)).value;
  });
  expect(value).toEqual(new Date('2023-12-31T15:00:00Z'));
});

test('no error advises loadPackage or micropip', async ({ app }) => {
  const source = py`
    import importlib, traceback, zoneinfo
    messages = []
    for load, name in [(zoneinfo.ZoneInfo, 'Mars/Olympus'), *((importlib.import_module, name) for name in ['numpy', 'tzdata', 'test', 'tkinter', 'pydoc_data', 'pyodide'])]:
        try: load(name)
        except (ImportError, KeyError) as error: messages.append(''.join(traceback.format_exception_only(error)))
    messages`;
  const messages = await runInZone(app, 'UTC', source, 'unguarded');
  expect(messages).toHaveLength(7);
  expect(messages[0]).toContain('No time zone found with key Mars/Olympus');
  expect(messages.join()).not.toMatch(/loadPackage|micropip/);
});
