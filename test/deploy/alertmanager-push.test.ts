import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { describe, expect, onTestFinished, test } from 'vitest';
import { systemClock } from '../../src/kube/clock.ts';
import { AlertmanagerPusher } from '../../src/telemetry/alertmanager.ts';
import { InputError } from '../../src/text/input-error.ts';
import { freePort, output, scratchFolder } from '../support/processes.ts';
import { program } from '../support/programs.ts';
import { suite } from '../support/suite.ts';
import { consistently, eventually } from '../support/wait.ts';
import { startAlertmanager, startHttpServer } from './monitoring.ts';

const alert = (node, summary = 'orphaned') => ({ labels: { alertname: 'Test', node }, annotations: { summary } });
const nodesIn = async (alertmanager) => (await alertmanager.alerts()).map(({ labels }) => labels.node).sort();

/** Its pauses are short, and its refreshes wait for `skip`. */
function startPusher(urls, firing, options = {}) {
  const stopping = new AbortController();
  const pusher = { firing, results: [], logs: [], skipped: 0 };
  const clock = {
    ...systemClock,
    elapsed: () => pusher.skipped,
    sleep: (_, signal) => systemClock.sleep(20, signal),
  };
  const running = new AlertmanagerPusher({
    urls,
    clock,
    logger: pino({}, { write: (line) => pusher.logs.push(line) }),
    alerts: () => pusher.firing.map((one) => structuredClone(one)),
    onResult: (result) => pusher.results.push(result),
    ...options,
  }).run(stopping.signal);
  pusher.skip = (time) => {
    pusher.skipped += time;
  };
  pusher.stop = () => {
    stopping.abort();
    return running;
  };
  onTestFinished(pusher.stop);
  return pusher;
}

async function alertmanagerForTest(options?) {
  const alertmanager = await startAlertmanager(options);
  onTestFinished(alertmanager.stop);
  return alertmanager;
}

/** For what Alertmanager cannot be made to do: hang, or check a bearer token as a proxy before it does. */
async function standIn(handler) {
  const { url, stop } = await startHttpServer(handler);
  onTestFinished(stop);
  return url;
}

function fileWith(content) {
  const path = join(scratchFolder(), 'file');
  writeFileSync(path, content);
  return path;
}

suite('pushing to Alertmanager', ['prometheus-alertmanager', 'openssl'], () => {
  test('cleans every label, and a flood of one alert crowds out no other', async () => {
    const alertmanager = await alertmanagerForTest();
    const flood = Array.from({ length: 2100 }, (_, index) => ({ labels: { alertname: 'Flood', name: `${index}` } }));
    startPusher([alertmanager.url], [...flood, alert('a\n')]);
    await eventually(async () => expect((await nodesIn(alertmanager))[0]).toMatch(/^a\\u000a~/));
    expect(await alertmanager.alerts()).toHaveLength(2001);
  });

  test('fires and resolves on every instance at once, and keeps new wording for the refresh', async () => {
    const [first, second] = [await alertmanagerForTest(), await alertmanagerForTest()];
    const pusher = startPusher([first.url, `${second.url}/api/v2/alerts`], [alert('a'), alert('b')]);
    for (const instance of [first, second]) {
      await eventually(async () => expect(await nodesIn(instance)).toEqual(['a', 'b']));
    }
    await eventually(() => pusher.results.length === 2);
    pusher.firing = [alert('a', 'still orphaned'), alert('b')];
    await consistently(() => expect(pusher.results).toEqual(['success', 'success']), 300);

    pusher.firing = [alert('a', 'still orphaned')];
    for (const instance of [first, second]) {
      await eventually(async () => expect(await nodesIn(instance)).toEqual(['a']));
    }

    const [before] = await first.alerts();
    await eventually(async () => {
      pusher.skip(30_000);
      return (await first.alerts())[0].endsAt > before.endsAt;
    });
    expect(await first.alerts()).toMatchObject([{ ...pusher.firing[0], startsAt: before.startsAt }]);

    pusher.firing = [alert('a'), alert('b')];
    await eventually(async () => expect(await nodesIn(first)).toEqual(['a', 'b']));
  });

  test('leaves its alerts firing for the next leader, which does not start them again', async () => {
    const alertmanager = await alertmanagerForTest();
    const old = startPusher([alertmanager.url], [alert('a')]);
    await eventually(() => old.results.length > 0);
    await old.stop();
    const [{ startsAt }] = await alertmanager.alerts();

    const next = startPusher([alertmanager.url], [alert('a')]);
    await eventually(() => next.results.length > 0);
    expect(await alertmanager.alerts()).toMatchObject([{ startsAt }]);
  });

  test('is not delayed by an instance that hangs or is down, and catches that one up', async () => {
    const [healthy, port] = [await alertmanagerForTest(), await freePort()];
    const urls = [await standIn(() => {}), `http://user:hunter2@127.0.0.1:${port}`, healthy.url];
    const pusher = startPusher(urls, [alert('a'), alert('b')], { clock: { ...systemClock, after: () => () => {} } });
    await eventually(async () => expect(await nodesIn(healthy)).toEqual(['a', 'b']));
    pusher.firing = [alert('b')];
    await eventually(async () => expect(await nodesIn(healthy)).toEqual(['b']));

    const late = await alertmanagerForTest({ port });
    await eventually(() => pusher.logs.length === 2);
    expect(await nodesIn(late)).toEqual(['b']);
    expect(pusher.logs).toEqual([expect.stringContaining('ECONNREFUSED'), expect.stringContaining('again')]);
    expect(pusher.logs.join()).not.toContain('hunter2');
  });

  test('gives up a request that gets no answer', async () => {
    const clock = { ...systemClock, after: (_, callback) => systemClock.after(50, callback) };
    const pusher = startPusher([await standIn(() => {})], [alert('a')], { clock });
    await eventually(() => expect(pusher.logs.join()).toContain('no answer within 10s'));
  });

  test('delivers many alerts, although Alertmanager refuses the first', async () => {
    const alertmanager = await alertmanagerForTest();
    const many = Array.from({ length: 300 }, (_, index) => alert(`n${index}`));
    const pusher = startPusher([alertmanager.url], [{ labels: { '': 'x' }, annotations: {} }, ...many]);
    await eventually(async () => expect(await alertmanager.alerts()).toHaveLength(300));
    expect(pusher.logs.join()).toContain('refused an alert');
  });

  test('resolves nothing while the alerts cannot be worked out', async () => {
    const alertmanager = await alertmanagerForTest();
    const pusher = startPusher([alertmanager.url], [alert('a')]);
    await eventually(() => pusher.results.length > 0);
    pusher.firing = undefined;
    await eventually(() => pusher.logs.length > 3);
    expect(await nodesIn(alertmanager)).toEqual(['a']);
  });

  test('checks the server, and presents a client certificate', async () => {
    const [certFile, keyFile] = [fileWith(''), fileWith('')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1'.split(' ');
    await output(program('openssl'), [...request, '-out', certFile, '-keyout', keyFile]);
    const tls = { cert_file: certFile, key_file: keyFile, client_ca_file: certFile };
    const { url } = await alertmanagerForTest({
      web: { tls_server_config: { ...tls, client_auth_type: 'RequireAndVerifyClientCert' } },
    });
    const firstResult = (files) => {
      const pusher = startPusher([url], [alert('a')], files);
      return eventually(() => pusher.results[0] ?? false);
    };
    expect(await firstResult({ certFile, keyFile })).toBe('error');
    expect(await firstResult({ caFile: certFile })).toBe('error');
    expect(await firstResult({ caFile: certFile, certFile, keyFile })).toBe('success');
  });

  test('reads a rotated token, and keeps a path prefix', async () => {
    const paths = new Set();
    const url = await standIn((request, response) => {
      paths.add(request.url);
      response.writeHead(request.headers.authorization === 'Bearer new' ? 200 : 401).end();
    });
    const tokenFile = fileWith('old\n');
    const pusher = startPusher([`${url}/alertmanager/`], [alert('a')], { tokenFile });
    await eventually(() => expect(pusher.logs.join()).toContain('HTTP 401'));
    writeFileSync(tokenFile, 'new\n');
    await eventually(() => pusher.results.includes('success'));
    expect([...paths]).toEqual(['/alertmanager/api/v2/alerts']);
  });
});

describe('bad Alertmanager settings', () => {
  const junk = fileWith('not a\nsecret');
  test.each([
    [{ urls: ['alertmanager:9093'] }, '"alertmanager:9093" is not a URL such as'],
    [{ urls: ['user:hunter2@alertmanager'] }, '"alertmanager" is not a URL'],
    [{ caFile: `${junk}.missing` }, 'cannot read --alertmanager-ca-file'],
    [{ caFile: junk }, 'holds no PEM certificate'],
    [{ certFile: junk }, 'must be given together'],
    [{ certFile: junk, keyFile: junk }, 'are not a PEM pair'],
    [{ tokenFile: junk }, 'must hold one token'],
  ])('are refused at once: %#', (options, message) => {
    const construct = () => new AlertmanagerPusher({ urls: ['https://127.0.0.1'], clock: systemClock, ...options });
    expect(construct).toThrow(InputError);
    expect(construct).toThrow(message);
  });
});
