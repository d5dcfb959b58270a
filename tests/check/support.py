"""What several of these files use."""

from reslint import api
from tests.manifests import ZONE, deployment, dump, findings
from tests.simulate.support import REQUIRED, nodes

IRELAND = ("eu-west-1a", "eu-west-1b", "eu-west-1c")


def judged(*objects, **options):
    """The verdict on the first workload, the errors, and the warnings."""
    report = api.lint(text=dump(*objects), **options)
    assert not report.errors
    found = [
        sorted(finding.rule for finding in report.findings if finding.severity.value == severity)
        for severity in ("error", "warning")
    ]
    return report.results[0].verdict, *found


def severities(rule, *objects, **options):
    return [found.severity.value for found in findings(*objects, select=[rule], **options)]


def saved(folder, name, *objects):
    (folder / name).write_text(dump(*objects))
    return folder / name


def in_zones(*zones):
    terms = [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": list(zones)}]}]
    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
    return deployment()["spec"]["template"]["spec"]["affinity"] | {"nodeAffinity": required}


def selecting(key, *values, replicas=4, **more):
    affinity = in_zones(*values)
    affinity["nodeAffinity"][REQUIRED]["nodeSelectorTerms"][0]["matchExpressions"][0]["key"] = key
    return deployment(replicas, affinity=affinity, **more)


def labelled(zones, **labels):
    return nodes(len(zones), labels=lambda number: {ZONE: zones[number], **labels})
