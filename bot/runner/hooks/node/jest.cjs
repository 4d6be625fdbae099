// Wraps some of jest's own functions. A reporter on the command line would replace the project's.
'use strict';
const Module = require('module');
const { outermost, narrowed } = require('./record.cjs');

let record = null;

function note({ testFilePath: file, testResults: tests, testExecError, failureMessage }) {
  if (testExecError && !tests.length) return record.unloaded(file, failureMessage || '');
  for (const test of tests) {
    const status = ['passed', 'failed'].includes(test.status) ? test.status : 'skipped';
    const names = record.numbered(file, [...test.ancestorTitles, test.title]);
    const message = test.failureMessages.join('\n').replace(/\n +at .*(node:|node_modules\/).*/g, '');
    record.test(file, names, test.failing && status === 'passed' ? 'skipped' : status, message);
  }
  if (testExecError) record.test(file, ['(outside any test)'], 'failed', failureMessage || '');
}

// The sequencer has the last word on which files run. A project's own is left alone.
function narrow({ testSequencer, collectCoverage, coverageThreshold }) {
  if ((collectCoverage && coverageThreshold) || !/@jest\/test-sequencer\//.test(testSequencer)) return;
  const { prototype } = require(testSequencer).default;
  const { sort } = prototype;
  prototype.sort = function (files) {
    return sort.call(this, narrowed(files, (file) => file.path));
  };
}

const WRAPPERS = {
  'jest-config': ['readConfigs', (readConfigs) => async (...args) => {
    const configs = await readConfigs(...args);
    if (record) narrow(configs.globalConfig);
    return configs;
  }],
  '@jest/core': ['runCLI', (runCLI) => async (argv, ...rest) => {
    const mine = !argv.listTests && !argv.showConfig && !argv.clearCache && outermost('jest');
    if (!mine) return runCLI(argv, ...rest);
    record = mine;
    const ran = await runCLI(argv, ...rest);
    const { wasInterrupted, testResults, numTotalTestSuites } = ran.results;
    if (!wasInterrupted && testResults.length >= numTotalTestSuites) record.end();
    record = null;
    return ran;
  }],
  // Each file as it ends, since `bail` exits before the run returns.
  '@jest/test-result': ['addResult', (addResult) => (all, result) => {
    if (record) note(result);
    return addResult(all, result);
  }],
};

exports.attach = () => {
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (!Object.keys(WRAPPERS).includes(request)) return loaded;
    const [name, wrap] = WRAPPERS[request];
    // The exports can't be assigned to, so these inherit from them.
    return loaded[name] ? Object.create(loaded, { [name]: { value: wrap(loaded[name]), enumerable: true } }) : loaded;
  };
};
