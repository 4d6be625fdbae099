// The file in which one run of a test runner is recorded.
'use strict';
const { appendFileSync, readFileSync } = require('fs');
const path = require('path');

const FOLDER = path.dirname(__dirname);
const MESSAGE_CHARACTERS = 20000;
const stringify = JSON.stringify; // a project's tests may replace it

// By whole lines, so that a secret is still recognised and redacted.
function cut(message) {
  if (message.length <= MESSAGE_CHARACTERS) return message;
  const half = MESSAGE_CHARACTERS / 2;
  const start = message.slice(0, half).replace(/[^\n]*$/, '');
  return `${start}[lines left out]${message.slice(-half).replace(/^[^\n]*/, '')}`;
}

class Record {
  constructor(runner) {
    this.path = `${FOLDER}/records/${Date.now()}000000-${process.pid}.${runner}.events`;
    this.counts = new Map();
    this.add({ event: 'start' });
  }

  add(event) {
    const wellFormed = (_, value) => (typeof value === 'string' ? Buffer.from(value).toString() : value);
    try {
      appendFileSync(this.path, `${stringify(event, wellFormed)}\n`);
    } catch (error) {} // the record then has no end, and the run goes on
  }

  // Tests may share a name, so the later ones are numbered.
  numbered(file, names) {
    const key = stringify([file, names]);
    const count = (this.counts.get(key) || 0) + 1;
    this.counts.set(key, count);
    return count === 1 ? names : [...names.slice(0, -1), `${names[names.length - 1]} (${count})`];
  }

  test(file, names, status, message = '') {
    this.add({ event: 'test', file, names, status, message: cut(message) });
  }

  unloaded(file, message = '') {
    this.add({ event: 'unloaded', file, message: cut(message) });
  }

  end() {
    this.add({ event: 'end' });
  }
}

// Takes the hooks out of the environment, so a runner that a test starts has none. Null for such a runner.
exports.outermost = (runner) => {
  const env = process.env;
  if (!env.CREW_TEST_HOOKS) return null;
  const others = (list = '') => list.split(':').filter((part) => !part.startsWith(FOLDER)).join(':');
  const plain = {
    CREW_TEST_HOOKS: '',
    PATH: others(env.PATH),
    PYTHONPATH: others(env.PYTHONPATH),
    NODE_OPTIONS: (env.NODE_OPTIONS || '').split(`--require "${FOLDER}/node/preload.cjs"`).join('').trim(),
  };
  for (const [name, value] of Object.entries(plain)) {
    if (value) env[name] = value;
    else delete env[name];
  }
  return (exports.current = new Record(runner));
};

// The test files that matter, or all of them if none does. A tool's coverage threshold needs every test.
exports.narrowed = (files, pathOf) => {
  const only = JSON.parse(readFileSync(`${FOLDER}/only.json`, 'utf8'));
  const kept = files.filter((file) => only.includes(pathOf(file)));
  return kept.length && !process.env.NYC_CONFIG && !process.env.NODE_V8_COVERAGE ? kept : files;
};

exports.described = (error) => {
  if (!error) return '';
  const [message, stack] = [String(error.message || error), String(error.stack || '')];
  const text = stack.includes(message) ? stack : `${message}\n${stack}`;
  return text.replace(/\n +at .*(node:|node_modules\/).*/g, '');
};

exports.FOLDER = FOLDER;
