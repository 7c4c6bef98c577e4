// words.js spout|bolt. Like Storm's Node adapter it never blocks, takes task ids by callback, and as a spout leaves
// `activate` and `deactivate` unanswered.
const fs = require('fs');

const send = (message) => process.stdout.write(`${JSON.stringify(message)}\nend\n`);
const awaitingTaskIds = [];
const emit = (members) => new Promise((resolve) => {
  awaitingTaskIds.push(resolve);
  send({command: 'emit', ...members});
});

const lines = ['né à Trieste', 'the wind 🌬'];

async function spout({command}) {
  if (command.endsWith('activate')) return;
  if (command === 'next' && lines.length > 0) await emit({id: lines.length, tuple: [lines.shift()]});
  send({command: 'sync', finished: lines.length === 0});
}

async function bolt({id, stream, tuple}) {
  if (stream === '__heartbeat') return send({command: 'sync'});
  await new Promise((resolve) => setTimeout(resolve, 5));
  await Promise.all(tuple[0].split(' ').map((word) => emit({anchors: id, tuple: [word]})));
  send({command: 'ack', id});
}

let unfinished = '';
process.stdin.setEncoding('utf8').on('data', (chunk) => {
  const texts = (unfinished + chunk).split('\nend\n');
  unfinished = texts.pop();
  for (const message of texts.map((text) => JSON.parse(text))) {
    if (Array.isArray(message)) {
      awaitingTaskIds.shift()(message);
    } else if (message.pidDir) {
      fs.writeFileSync(`${message.pidDir}/${process.pid}`, '');
      send({pid: process.pid});
    } else {
      ({spout, bolt})[process.argv[2]](message);
    }
  }
});
