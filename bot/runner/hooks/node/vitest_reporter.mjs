// The reporter that vitest.cjs names.
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const { current: record, described, narrowed } = require('./record.cjs');
const { replacedReporters } = require('./vitest.cjs');

const errorsOf = (task) => (task.result?.errors ?? []).map(described).join('\n');

// Naming a reporter on the command line drops those of the project's config, so they are made here.
async function configuredReporters(vitest) {
  const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
  const { resolve } = createRequire(require('node:fs').realpathSync(process.argv[1]));
  const exported = (entry) => import(pathToFileURL(resolve(entry)).href);
  const builtIn = (await exported('vitest/node')).ReportersMap ?? (await exported('vitest/reporters')).ReportersMap;
  const load = (name) => (vitest.import ? vitest.import(name) : vitest.runner.executeId(name));
  return Promise.all((configured.length ? configured : ['default']).map(async (entry) => {
    const [name, options = {}] = [entry].flat();
    if (typeof name !== 'string') return name;
    return new (builtIn[name] ?? (await load(name === 'html' ? '@vitest/ui/reporter' : name)).default)(options);
  }));
}

// Versions before 3 run every file.
function narrow({ config, specifications }) {
  const find = specifications?.getRelevantTestSpecifications?.bind(specifications);
  if (!find || (config.coverage?.enabled && config.coverage.thresholds)) return;
  specifications.getRelevantTestSpecifications = async (...args) => narrowed(await find(...args), (file) => file.moduleId);
}

export default class Reporter {
  async onInit(vitest) {
    this.vitest = vitest;
    narrow(vitest);
    for (const reporter of replacedReporters ? await configuredReporters(vitest).catch(() => []) : []) {
      vitest.reporters.push(reporter);
      await reporter.onInit?.(vitest);
    }
  }

  onTestRunEnd(modules, errors, reason) {
    this.onFinished(this.vitest.state.getFiles(), errors, reason);
  }

  // Before version 3 only this is called, and in 3 both are.
  onFinished(files = [], errors = [], reason = '') {
    if (this.done) return;
    this.done = true;
    this.whole = reason !== 'interrupted' && !this.vitest.isCancelling;
    for (const file of files) {
      if (file.result?.state === 'fail' && !file.tasks.length) record.unloaded(file.filepath, errorsOf(file));
      else this.note(file.filepath, file, file.projectName ? [file.projectName] : [], '');
    }
    if (errors.length) record.test('vitest', ['(outside any test)'], 'failed', errors.map(described).join('\n'));
    if (this.whole) record.end();
  }

  // `above` is the error of a hook around the task, after which vitest calls its tests skipped.
  note(file, task, names, above) {
    const message = errorsOf(task) || above;
    if (task.tasks) {
      for (const child of task.tasks) this.note(file, child, [...names, child.name], message);
      return;
    }
    const state = task.result?.state;
    const passed = state === 'pass' && !task.fails;
    if (task.mode === 'run' && !['pass', 'fail', 'skip'].includes(state) && !above) this.whole = false;
    const status = state === 'fail' || above ? 'failed' : passed ? 'passed' : 'skipped';
    record.test(file, record.numbered(file, names), status, status === 'failed' ? message : '');
  }
}
