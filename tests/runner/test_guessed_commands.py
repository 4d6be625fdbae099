"""The guessed commands of small projects, in real jobs with the real tools. None needs a registry."""

import json
import os
from pathlib import Path

import pytest

from bot.core.projects.find import find_projects
from bot.core.projects.shell import recipe
from bot.runner.isolation import sandbox_problem
from tests.support.needs import PROJECT, program

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def server(module_server):
    path = os.pathsep.join([str(PROJECT / ".tools/bin"), os.environ["PATH"]])
    rustup = os.environ.get("RUSTUP_HOME", str(Path.home() / ".rustup"))
    isolation = "off" if sandbox_problem() else "on"
    module_server.runners.start(PATH=path, RUSTUP_HOME=rustup, CREW_ISOLATION=isolation)
    return module_server


def workflow(folder, *runs):
    steps = [{"run": run, "working-directory": folder} for run in runs]
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"test": {"steps": steps}}})}


def verify(server, files):
    layout = find_projects(list(files), {path: text.encode() for path, text in files.items()})
    commands = recipe([(project, project.guesses[0]) for project in layout.projects]).commands
    server.origin.run("checkout", "--quiet", "--detach", server.head)
    commit = server.origin.add_commit(files)
    server.origin.run("branch", f"at-{commit}", "--force")
    steps = server.do("verify", commit=commit, commands=commands.model_dump(), timeout_seconds=300).steps
    print(*(f"$ {step.command}\n{step.log}" for step in steps), sep="\n")
    assert not any(step.changed for step in steps)
    return {step.name: step for step in steps}


def assert_green_until_broken(server, files, steps):
    """The project computes `20 + 22` somewhere, and tests for 42. Gives the red test step."""
    assert {name: step.green for name, step in verify(server, files).items()} == dict.fromkeys(steps, True)
    red = verify(server, {path: text.replace("20 + 22", "20 + 23") for path, text in files.items()})
    assert [name for name, step in red.items() if not step.green] == ["test"]
    return red["test"]


def failed(step):
    return [id for id, status in step.tests.statuses.items() if status.value == "failed"]


def test_a_go_workspace_whose_tests_need_the_workflows_tag(server):
    program("go")
    files = workflow("api", "go vet ./...", "go test -tags unit -coverprofile=c.out ./...") | {
        "go.work": "go 1.22\nuse (\n\t./api\n\t./lib\n)\n",
        "lib/go.mod": "module example.test/lib\ngo 1.22\n",
        "lib/lib.go": "package lib\nconst Answer = 43\n",
        "api/go.mod": "module example.test/api\ngo 1.22\n",
        "api/api.go": "package api\n",
        "api/api_test.go": '//go:build unit\n\npackage api\nimport ("testing"; "example.test/lib")\n'
        "func TestAnswer(t *testing.T) { if lib.Answer != 42 { t.Fail() } }\n",
    }
    steps = verify(server, files)  # only once, as each job compiles the standard library
    assert steps["setup"].green and steps["lint"].green
    assert failed(steps["test"]) == ["api/api_test.go::TestAnswer"]


def test_a_cargo_workspace_whose_members_tests_need_the_workflows_feature(server):
    program("cargo")
    package = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n'
    files = workflow(".", "cargo test --verbose --all-features") | {
        "Cargo.toml": package.format("top") + '[workspace]\nmembers = ["crates/*"]\n',
        "src/lib.rs": "",
        "crates/sums/Cargo.toml": package.format("sums") + "[features]\nmore = []\n",
        "crates/sums/src/lib.rs": '#[cfg(feature = "more")] #[test] fn answer() { assert_eq!(20 + 22, 42) }\n',
    }
    red = assert_green_until_broken(server, files, ["setup", "test"])
    assert failed(red) == ["crates/sums/src/lib.rs::answer"]


def test_a_bundle_whose_tests_are_plain_files(server):
    program("bundle")
    files = {
        "Gemfile": "",
        "lib/sums.rb": "ANSWER = 20 + 22\n",
        "test/test_sums.rb": 'require "sums"\nabort "got #{ANSWER}" unless ANSWER == 42\n',
    }
    assert "got 43" in assert_green_until_broken(server, files, ["setup", "test"]).log


def test_a_composer_package_with_a_test_script(server):
    program("composer"), program("phpunit")
    manifest = {"repositories": [{"packagist.org": False}], "scripts": {"test": "phpunit tests"}}
    files = {
        "composer.json": json.dumps(manifest),
        "tests/SumsTest.php": "<?php class SumsTest extends PHPUnit\\Framework\\TestCase {\n"
        "function testAnswer() { $this->assertSame(42, 20 + 22); } }\n",
    }
    assert "SumsTest::testAnswer" in assert_green_until_broken(server, files, ["setup", "test"]).log


# xunit and its like need a registry, so the one test is its own adapter for the SDK's test platform.
DOTNET_TESTS = """using System; using System.Collections.Generic;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class SumsTests : ITestDiscoverer, ITestExecutor {
  const string Id = "executor://sums";
  public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle) {
    foreach (var source in sources)
      handle.RecordResult(new TestResult(new TestCase("TheAnswer", new Uri(Id), source)) {
        Outcome = Sums.Answer() == 42 ? TestOutcome.Passed : TestOutcome.Failed });
  }
  public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) {}
  public void DiscoverTests(IEnumerable<string> s, IDiscoveryContext c, IMessageLogger l, ITestCaseDiscoverySink k) {}
  public void Cancel() {}
}
"""


def test_a_dotnet_test_project_and_the_library_that_it_refers_to(server):
    program("dotnet")
    project = (
        '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net8.0</TargetFramework>{}'
        "</PropertyGroup><ItemGroup>{}</ItemGroup></Project>"
    )
    settings = "<IsTestProject>true</IsTestProject><EnableDynamicLoading>true</EnableDynamicLoading>"
    references = '<ProjectReference Include="../../src/Sums/Sums.csproj"/>' + "".join(
        f'<Reference Include="$(MSBuildToolsPath)/{name}.dll"/>'
        for name in ("testhost", "Microsoft.VisualStudio.TestPlatform.ObjectModel")
    )
    files = {
        "nuget.config": "<configuration><packageSources><clear/></packageSources></configuration>",
        "src/Sums/Sums.csproj": project.format("", ""),
        "src/Sums/Sums.cs": "public static class Sums { public static int Answer() => 20 + 22; }\n",
        "tests/Sums.Tests/Sums.TestAdapter.csproj": project.format(settings, references),
        "tests/Sums.Tests/SumsTests.cs": DOTNET_TESTS,
    }
    assert "Failed TheAnswer" in assert_green_until_broken(server, files, ["setup", "test"]).log
