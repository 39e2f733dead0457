// Real Prometheus and Alertmanager on loopback, and a webhook that records what a person would be sent.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { freePort, scratchFolder, start } from '../support/processes.ts';
import { program } from '../support/programs.ts';
import { eventually } from '../support/wait.ts';

function written(folder, name, content) {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

async function serve(name, port, flags, readyLine) {
  const server = start(program(name), [`--web.listen-address=127.0.0.1:${port}`, ...flags]);
  await eventually(() => !server.isRunning() || readyLine.test(server.stderr));
  if (!server.isRunning()) throw new Error(`${name} stopped:\n${server.stderr}`);
  return server;
}

export async function startHttpServer(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}

export async function startWebhook() {
  const alerts = [];
  const server = await startHttpServer(async (request, response) => {
    alerts.push(...(await json(request)).alerts);
    response.end();
  });
  return {
    ...server,
    received: (alertname, status) =>
      alerts.filter((alert) => alert.labels.alertname === alertname && alert.status === status),
  };
}

/** `web` is its web configuration, for TLS. */
export async function startAlertmanager({ webhook, web, port, inhibitRules } = {}) {
  const folder = scratchFolder();
  const config = {
    inhibit_rules: inhibitRules,
    route: { receiver: 'test', group_by: ['...'], group_wait: '0s', group_interval: '1s' },
    receivers: [{ name: 'test', webhook_configs: webhook && [{ url: webhook.url, send_resolved: true }] }],
  };
  const flags = [
    `--config.file=${written(folder, 'alertmanager.json', config)}`,
    `--storage.path=${folder}`,
    // Without this it gossips on every interface.
    '--cluster.listen-address=',
    ...(web ? [`--web.config.file=${written(folder, 'web.json', web)}`] : []),
  ];
  port ??= await freePort();
  const server = await serve('prometheus-alertmanager', port, flags, /Listening on/);
  const url = `${web ? 'https' : 'http'}://127.0.0.1:${port}`;
  return { url, port, stop: () => server.stop(), alerts: async () => (await fetch(`${url}/api/v2/alerts`)).json() };
}

export async function startPrometheus({ targets, rules, alertmanager }) {
  const folder = scratchFolder();
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [written(folder, 'rules.json', rules)],
    scrape_configs: [{ job_name: 'taintwarden', static_configs: [{ targets }] }],
    alerting: { alertmanagers: [{ static_configs: [{ targets: [`127.0.0.1:${alertmanager.port}`] }] }] },
  };
  const flags = [
    `--config.file=${written(folder, 'prometheus.json', config)}`,
    `--storage.tsdb.path=${folder}/data`,
    '--rules.alert.resend-delay=1s',
  ];
  const port = await freePort();
  const server = await serve('prometheus', port, flags, /ready to receive web requests/);
  async function get(path, parameters = {}) {
    const response = await fetch(`http://127.0.0.1:${port}/api/v1/${path}?${new URLSearchParams(parameters)}`);
    const { status, error, data } = await response.json();
    if (status !== 'success') throw new Error(`${JSON.stringify(parameters)}: ${error}`);
    return data;
  }
  return { get, query: async (query) => (await get('query', { query })).result, stop: () => server.stop() };
}
