import pytest
from hypothesis import settings

from bot.cli.doctor_checks.machine import MachineSettings
from bot.localhub.hub import LocalHub
from bot.runner.local_job import local_seal_problem
from tests.support.crew import Deployment
from tests.support.hub import make_repository
from tests.support.needs import lacking

settings.register_profile("crew", derandomize=True, deadline=None, database=None)
settings.load_profile("crew")


def pytest_collection_modifyitems(items):
    """The longest test goes first, or it would end the run on one core."""
    items.sort(key=lambda item: not item.name.startswith("test_histories_reach"))


@pytest.fixture
def hub(tmp_path):
    with LocalHub(tmp_path / "hub") as hub:
        yield hub


@pytest.fixture
def repo(hub, tmp_path):
    return hub.add_repository(make_repository(tmp_path / "source", {"a": ""}))


@pytest.fixture(scope="session")
def deployment(tmp_path_factory):
    """One server and two runners for all the stories, each of which has a repository of its own."""
    deployment = Deployment(tmp_path_factory.mktemp("deployment"))
    deployment.start_server()
    deployment.start_runner()
    deployment.start_runner()
    deployment.wait_until_up()
    yield deployment
    deployment.close()


@pytest.fixture
def new_story(deployment):
    stories = []

    def start(*arguments, **options):
        stories.append(deployment.story(*arguments, **options))
        return stories[-1]

    yield start
    deployment.hub.faults.clear()
    for story in stories:
        if not story.repository.installation.removed:
            deployment.hub.uninstall(story.repository.installation)


@pytest.fixture
def story(new_story):
    return new_story()


@pytest.fixture
def deploy(tmp_path):
    """For a story that stops processes or needs other settings."""
    deployments = []

    def start(**options):
        deployments.append(Deployment(tmp_path / f"deployment-{len(deployments)}", **options))
        return deployments[-1]

    yield start
    for deployment in deployments:
        deployment.close()


@pytest.fixture(scope="session")
def sealing(tmp_path_factory):
    """A machine that can seal a job."""
    if problem := local_seal_problem(MachineSettings(home=tmp_path_factory.mktemp("seal"))):
        lacking(problem)
