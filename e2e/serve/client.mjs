// Sends a plan with the A2A project's own client, and checks what it is told.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { Role, TaskState } from '@a2a-js/sdk';
import { ClientFactory, ClientFactoryOptions } from '@a2a-js/sdk/client';

const [url, token, transport, signal] = process.argv.slice(2);
const factory = new ClientFactory(ClientFactoryOptions.createFrom(ClientFactoryOptions.default, { preferredTransports: [transport] }));
const client = await factory.createFromUrl(url);
const options = { serviceParameters: { Authorization: `Bearer ${token}` } };

// The step lasts until three updates have been seen.
const plan = `- Greet. \`run: until [ -e ${signal} ]; do sleep 0.05; done; echo hello | tee greeting\` \`accept: grep hello greeting\``;
const message = { messageId: crypto.randomUUID(), role: Role.ROLE_USER, parts: [{ content: { $case: 'text', value: plan } }] };

const said = [];
const artifacts = {};
let id, state;
for await (const { payload } of client.sendMessageStream({ message }, options)) {
  const { $case, value } = payload;
  if ($case === 'task') id = value.id;
  if ($case === 'artifactUpdate') artifacts[value.artifact.name] = value.artifact.parts[0].content.value;
  if ($case === 'statusUpdate' && value.status.message) {
    const { message, timestamp } = value.status;
    state = value.status.state;
    said.push({ kind: message.metadata.kind, text: message.parts[0].content.value, at: Date.parse(timestamp), id: message.messageId });
    console.log(`+${said.at(-1).at - said[0].at} ms ${TaskState[state]} ${said.at(-1).text}`);
    if (said.length === 4) writeFileSync(signal, '');
  }
}

assert.match(said.map((m) => m.kind).join(' '), /^receipt (update ){3,}reply$/);
assert.match(said[0].text, /every 1s/);
// No update comes before it is due. The receipt may be as late as the machine is slow.
said.slice(1, -1).forEach((update, i) => assert.ok(update.at - said[0].at > i * 1000 && update.at > said[i].at));
assert.equal(state, TaskState.TASK_STATE_COMPLETED);
assert.deepEqual(artifacts.evidence.files_changed, ['greeting']);
assert.match(artifacts.evidence.diff, /\+hello/);
assert.equal(artifacts.result.steps[0].verified, true);

const task = await client.getTask({ id }, options);
assert.deepEqual(task.history.map((m) => m.messageId), [message.messageId, ...said.map((m) => m.id)]);
await assert.rejects(client.getTask({ id }));
// A stream that is refused fails with the server's reason.
await assert.rejects(client.resubscribeTask({ id }, options).next(), /nothing more will come/);
await assert.rejects(client.resubscribeTask({ id: 'none' }, options).next(), /there is no task/);
console.log(`commit ${artifacts.result.commit}`);
