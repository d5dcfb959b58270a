"""python -m conformance: record cases, compare the simulator with them, try upgrades."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from conformance.busy import DEFINITE_VERDICTS, answers_on, definite_share
from conformance.case import case_folders, is_recorded
from conformance.cluster import Cluster
from conformance.compare import Comparison, compare_folder, total
from conformance.control_plane import control_plane
from conformance.errors import ConformanceError
from conformance.generate import write_case
from conformance.generate.clusters import write_cluster_case
from conformance.generate.unhardened import write_unhardened
from conformance.record import record
from conformance.recorder import Effort
from conformance.snapshot import running_case
from conformance.timers import Timers
from conformance.upgrade import try_upgrades

FAMILIES = {"release": write_case, "cluster": write_cluster_case}
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
folders_argument = click.argument("folders", nargs=-1, required=True, type=FOLDER)
jobs_option = click.option(
    "--jobs", type=click.IntRange(min=1), default=1, help="Control planes to run at once."
)
rollouts_option = click.option(
    "--rollouts",
    type=click.IntRange(min=1),
    default=Effort.rollouts,
    help="Rollouts of each workload.",
)
brief_option = click.option(
    "--brief", is_flag=True, help="Lose each zone once, and make one trial of each other kind."
)
quiet_option = click.option(
    "--quiet",
    type=click.FloatRange(min=1, max=60),
    default=Timers.quiet,
    metavar="SECONDS",
    help="The least stillness before anything is called stuck.",
)


@click.group(context_settings={"show_default": True})
def cli() -> None:
    """Test reslint against a real control plane. FOLDERS are cases, or folders of cases."""


@cli.command("record")
@folders_argument
@jobs_option
@rollouts_option
@brief_option
@quiet_option
def record_command(
    folders: Sequence[Path], jobs: int, rollouts: int, brief: bool, quiet: float
) -> None:
    """Write observed.json in each case."""
    effort = Effort(rollouts, brief)
    sys.exit(0 if record(case_folders(folders), Timers(quiet=quiet), effort, jobs) else 1)


@cli.command("compare")
@folders_argument
def compare_command(folders: Sequence[Path]) -> None:
    """Compare reslint simulate with each case's observed.json."""
    overall = _print_comparisons(case_folders(folders))
    sys.exit(0 if overall.is_definite_enough and not overall.faults else 1)


@cli.command("random")
@click.option("--family", type=click.Choice(list(FAMILIES)), default="release")
@click.option("--seed", type=click.IntRange(min=0), required=True)
@click.option("--count", type=click.IntRange(min=1), required=True)
@click.option("--into", type=click.Path(file_okay=False, path_type=Path), required=True)
@jobs_option
@rollouts_option
@brief_option
@quiet_option
def random_command(
    family: str,
    seed: int,
    count: int,
    into: Path,
    jobs: int,
    rollouts: int,
    brief: bool,
    quiet: float,
) -> None:
    """Generate cases, record those that are not yet recorded, and compare."""
    cases = [FAMILIES[family](into, seed, index) for index in range(count)]
    unrecorded = [case for case in cases if not is_recorded(case)]
    record(unrecorded, Timers(quiet=quiet), Effort(rollouts, brief), jobs)
    sys.exit(1 if _print_comparisons(cases).faults else 0)


@cli.command("upgrade")
@click.argument("folders", nargs=-1, type=FOLDER)
@click.option("--seed", type=click.IntRange(min=0), default=1)
@click.option("--count", type=click.IntRange(min=0), default=0, help="Random cases to add.")
@click.option("--into", type=click.Path(file_okay=False, path_type=Path), default="random-cases")
@click.option("--unsafe", is_flag=True, help="Apply the unsafe fixes too, to see what they do.")
@quiet_option
def upgrade_command(
    folders: Sequence[Path], seed: int, count: int, into: Path, unsafe: bool, quiet: float
) -> None:
    """Apply reslint fix to each case while it runs, and compare with an ordinary update."""
    cases = [*case_folders(folders), *(write_unhardened(into, seed, n) for n in range(count))]
    timers, trials = Timers(quiet=quiet), []
    with control_plane(timers) as plane:
        cluster = Cluster(plane, timers)
        for case in cases:
            trials.append(trial := try_upgrades(cluster, case, ["--unsafe"] if unsafe else []))
            result = "; ".join(trial.faults) or f"{trial.upgrades} applied"
            click.echo(f"{case.name}: {result if trial.is_running else 'no pod starts'}")
    upgraded = [trial for trial in trials if trial.upgrades]
    harmed = sum(bool(trial.faults) for trial in upgraded)
    upgrades, rollouts = sum(t.upgrades for t in trials), sum(t.rollouts for t in trials)
    click.echo(
        f"{harmed} of {len(upgraded)} upgraded releases were harmed;"
        f" {upgrades} upgrades, {rollouts} with a rollout"
    )
    sys.exit(1 if harmed else 0)


@cli.command("busy")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="That of the first cluster.")
@click.option("--count", type=click.IntRange(min=1), default=40)
def busy_command(seed: int, count: int) -> None:
    """Simulate generated clusters that are 50% to 80% full, and count the definite answers."""
    answers = answers_on(range(seed, seed + count))
    for question, given in answers.items():
        counts = ", ".join(f"{times} {answer}" for answer, times in given.most_common())
        click.echo(f"{question}: {definite_share(given):.1%} definite ({counts})")
    sys.exit(0 if definite_share(answers["verdict"]) >= DEFINITE_VERDICTS else 1)


@cli.command("snapshot")
@click.argument("folder", type=FOLDER)
def snapshot_command(folder: Path) -> None:
    """Bring a case up, and print its nodes, pods, workloads and budgets as kubectl does."""
    with running_case(folder) as running:
        click.echo(running.snapshot(), nl=False)


def _print_comparisons(cases: Sequence[Path]) -> Comparison:
    comparisons = []
    for case in cases:
        comparisons.append(comparison := compare_folder(case))
        if comparison.faults:
            click.echo(f"{case.name}: {'; '.join(comparison.faults)}")
    overall, agreeing = total(comparisons), sum(not compared.faults for compared in comparisons)
    click.echo(
        f"{agreeing} of {len(cases)} recordings agree;"
        f" {overall.definite} of {overall.unanimous} unanimous verdicts are definite"
    )
    return overall


if __name__ == "__main__":
    try:
        cli()
    except (ConformanceError, OSError) as error:
        click.echo(f"error: {error}", err=True)
        sys.exit(2)
