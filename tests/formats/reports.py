"""Reports to render, and a manifest to make real ones from."""

from reslint.engine.fingerprint import Fingerprint, ObjectId, ObjectIdentity
from reslint.engine.result import Report, ReportedFinding
from reslint.errors import InputError, Location
from reslint.read.document import Document
from reslint.read.root import RootFolder
from reslint.rule import Severity

#: Text that some reader would act on.
AWKWARD = (
    "@all",
    "x\n/merge\n/close",
    "x\r::error::boom",
    "##[error]boom",
    "<img src=x onerror=alert(1)>",
    "[click](https://evil.example) ![i](https://evil.example/i.png)",
    "www.evil.example me@evil.example",
    "#1 !2 ~label %milestone &3 GH-4 KEY-5 deadbeef01 :tada:",
    "` @all `` @all ``` @all",
    "`" * 100 + " @all",
    "a | b \\| c \\\\| @all",
    "--> <!-- reslint note",
    "]]> &amp; \"'<",
    "\0\x1b[31m\ufffe\uffff\ud800\u2028\x85\u202e",
    "**bold** _it_ ~~gone~~ $x$ {0} %0A,a=b::c\\",
    "",
)


def report_of(findings=(), errors=(), **named):
    return Report(findings=list(findings), errors=list(errors), root=RootFolder("."), **named)


def finding(name="web", **changes):
    fields = {
        "rule": "replicas-even",
        "severity": Severity.ERROR,
        "message": "3 replicas leave 1 or 2 after a zone loss",
        "at": Document({}, "web.yaml", lambda _: Location("web.yaml"))["spec"]["replicas"],
        "hint": "Use 4.",
        "object": (about := ObjectId("Deployment", "shop", name)),
        "field": "spec.replicas",
        "location": Location("web.yaml", 5, 3),
        "target": None,
        "template": None,
        "known_by": Fingerprint("replicas-even", ObjectIdentity(about, None), None, "", 0),
    }
    return ReportedFinding(**fields | changes)


def saying(text):
    """A report with `text` wherever a user's words can be."""
    place = Location(f"{text}.yaml", 2, 1)
    found = finding(text, message=text, hint=text, target=text, part=text, location=place)
    return report_of(findings=[found], errors=[InputError(text, place)], notes=[text])


def deployment(replicas, name="web"):
    """Spread over both zones, so half of its pods survive."""
    return f"""\
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}, namespace: shop}}
spec:
  replicas: {replicas}
  selector: {{matchLabels: {{app: {name}}}}}
  template:
    metadata: {{labels: {{app: {name}}}}}
    spec:
      tolerations: [{{key: k8s.scaleway.com/multiaz, operator: Exists, effect: NoSchedule}}]
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {{matchLabels: {{app: {name}}}}}
      containers: [{{name: app, image: app}}]
"""
