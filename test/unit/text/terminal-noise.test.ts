import { expect, test } from 'vitest';
import { isTerminalNoise, withoutSurroundingNoise } from '../../../src/text/terminal-noise.ts';

test.each([
  '$ kubectl get nodes -o yaml',
  '$ cat policy.yaml',
  '$',
  'ops@bastion:~/case$ cat nodes.yaml',
  'ops@bastion:~$ ',
  '[root@bastion ~]# oc get nodes -o json',
  '(venv) ops@laptop case % cat nodes.yaml',
  'bash-5.1$ cat nodes.yaml',
  '~/case $ cat nodes.yaml',
  '➜  case git:(main) k get no -oyaml',
  'PS C:\\Users\\ops> type nodes.yaml',
  'C:\\case>kubectl get nodes -o yaml',
  '+ kubectl get nodes -o yaml',
  'kubectl --context prod get nodes -o yaml',
  'Warning: v1 Endpoints is deprecated',
  'Error from server (Forbidden): events is forbidden',
  'E0227 08:30:00.000000 1 memcache.go:287] could not get resource list',
  '```yaml',
])('%s is noise', (line) => expect(isTerminalNoise(line)).toBe(true));

test.each([
  'apiVersion: v1',
  '- kubectl get pods',
  'note: run kubectl get pods',
  'message: ops@host:~$ ls',
  '{"command": "x kubectl get pods"}',
  '+ dryRun: true',
  '>   - key: example',
])('%s is data', (line) => expect(isTerminalNoise(line)).toBe(false));

test('only the noise around the data is blanked', () => {
  expect(withoutSurroundingNoise('$ cat p\na: 1\n$ x\nb: 2\n$ ')).toBe('\na: 1\n$ x\nb: 2\n');
});
