"""The top-level keys that a chart knows, by which a values file is told from other YAML."""

from reslint.read.root import RootFolder
from reslint.sources.helm.chart import Chart
from tests.fix.helpers import write


def test_a_chart_knows_its_defaults_what_it_reads_and_its_subcharts(tmp_path):
    files = {
        "Chart.yaml": "name: web\ndependencies: [{name: redis, alias: cache}]\n",
        "values.yaml": "image: web\n",
        "templates/a.yaml": '{{ .Values.count-}} {{ index .Values  "a.b/c" }}',
        "charts/redis/Chart.yaml": "name: redis\n",
        "charts/not-listed/Chart.yaml": "name: queue\n",
    }
    write(tmp_path, files)
    assert Chart(RootFolder("."), str(tmp_path)).value_keys == {
        "image",
        "count",
        "a.b/c",
        "cache",
        "queue",
    }
