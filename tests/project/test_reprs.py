from reslint.config.settings import Flags
from reslint.project.project import Project
from reslint.read.document import Reading
from reslint.sources.source import LoadedTarget
from tests.fix.helpers import write


def test_no_repr_of_a_run_shows_a_value_that_was_set(tmp_path):
    files = {
        ".reslint.yaml": "targets: [{name: shop, chart: shop, set: {password: hunter2}}]\n",
        "shop/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0}\n",
    }
    write(tmp_path, files)
    project = Project.load(str(tmp_path), None, Flags(set=("token=hunter2",)))
    shown = repr([project, *(LoadedTarget(own, Reading()) for own in project.config.targets)])
    assert "shop" in shown and "hunter2" not in shown
