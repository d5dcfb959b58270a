"""How every format names what a finding is about, and cuts a long text."""

from reslint.engine.result import ObjectId, ReportedFinding, WorkloadResult


def subject(about: ObjectId, target: str | None, component: str | None = None) -> str:
    """`Deployment shop/web [prod]`"""
    return (
        str(about) + (f" ({component})" if component else "") + (f" [{target}]" if target else "")
    )


def subject_of(about: ReportedFinding | WorkloadResult) -> str:
    component = about.workload.component if about.workload else None
    return subject(about.object, about.target, component)


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"
