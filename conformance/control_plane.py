"""Throwaway control planes on free ports of 127.0.0.1. They need no root; several can run at once.

with api_server() as server:
    answer = server.api.request("POST", f"{path}?dryRun=All", obj)
"""

import contextlib
import json
import secrets
import socket
import time
from collections.abc import Iterator
from pathlib import Path

from conformance.api import HOST, NETWORK_ERRORS, Api, Obj
from conformance.errors import ConformanceError
from conformance.processes import Processes
from conformance.timers import Timers
from reslint.record import Record

API_SERVER_PROGRAMS = ("setpriv", "openssl", "etcd", "kube-apiserver")
CONTROL_PLANE_PROGRAMS = (*API_SERVER_PROGRAMS, "kube-scheduler", "kube-controller-manager")
START_UP_SECONDS = 300

CONTROLLERS = (
    "deployment-controller",
    "replicaset-controller",
    "statefulset-controller",
    "daemonset-controller",
    "job-controller",
    "disruption-controller",
    "resourcequota-controller",
    "serviceaccount-controller",
    "node-lifecycle-controller",
    "taint-eviction-controller",
    "pod-garbage-collector-controller",
    "persistentvolume-binder-controller",
    "persistentvolume-attach-detach-controller",
    "persistentvolume-protection-controller",
    "persistentvolumeclaim-protection-controller",
)


class ControlPlane(Record):
    api: Api
    kubeconfig: Path
    processes: Processes

    def kubectl(self, *args: str) -> str:
        """What kubectl prints. It runs in a scratch folder, so give it absolute paths."""
        return self.processes.run("kubectl", f"--kubeconfig={self.kubeconfig}", *args)


@contextlib.contextmanager
def api_server(*flags: str) -> Iterator[ControlPlane]:
    """etcd and kube-apiserver, given these further flags, once they are ready.

    No controller runs: before a Pod is admitted, create its namespace's ServiceAccount.
    """
    with contextlib.ExitStack() as stack:
        processes = Processes(stack)
        client_port, peer_port, port = (stack.enter_context(_free_port()) for _ in range(3))
        token, ca = secrets.token_hex(16), processes.home / "certs" / "apiserver.crt"
        etcd = _start_etcd(processes, client_port, peer_port)
        _start_api_server(processes, port, token, f"--etcd-servers={etcd}", *flags)
        api = stack.enter_context(contextlib.closing(_await_ready(processes, port, ca, token)))
        kubeconfig = _write(processes, "kubeconfig", _kubeconfig(port, ca, token))
        yield ControlPlane(api, kubeconfig, processes)


@contextlib.contextmanager
def control_plane(timers: Timers | None = None) -> Iterator[ControlPlane]:
    """An API server that is ready, with a scheduler and a controller manager that are starting."""
    timers = timers or Timers()
    with api_server(f"--default-unreachable-toleration-seconds={timers.toleration}") as plane:
        _start_scheduler(plane)
        _start_controllers(plane, timers)
        yield plane


@contextlib.contextmanager
def _free_port() -> Iterator[int]:
    """Linux lets a server bind a port that is held like this, but hands it out to nobody else."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]


def _write(processes: Processes, name: str, content: Obj) -> Path:
    path = processes.home / name
    path.write_text(json.dumps(content))
    return path


def _kubeconfig(port: int, ca: Path, token: str) -> Obj:
    server = {"server": f"https://{HOST}:{port}", "certificate-authority": str(ca)}
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "c", "cluster": server}],
        "users": [{"name": "u", "user": {"token": token}}],
        "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
        "current-context": "x",
    }


def _no_egress(home: Path) -> Obj:
    """Calls to webhooks, aggregated APIs and kubelets go to a proxy that does not exist."""
    nowhere = {"uds": {"udsName": str(home / "no-egress")}}
    connection = {"proxyProtocol": "HTTPConnect", "transport": nowhere}
    return {
        "apiVersion": "apiserver.k8s.io/v1beta1",
        "kind": "EgressSelectorConfiguration",
        "egressSelections": [
            {"name": name, "connection": connection} for name in ("cluster", "controlplane")
        ],
    }


def _start_etcd(processes: Processes, client_port: int, peer_port: int) -> str:
    client, peer = f"http://{HOST}:{client_port}", f"http://{HOST}:{peer_port}"
    processes.spawn(
        "etcd",
        "--data-dir=etcd",
        "--unsafe-no-fsync",
        f"--listen-client-urls={client}",
        f"--advertise-client-urls={client}",
        f"--listen-peer-urls={peer}",
        f"--initial-advertise-peer-urls={peer}",
        f"--initial-cluster=default={peer}",
    )
    return client


def _start_api_server(processes: Processes, port: int, token: str, *flags: str) -> None:
    processes.run("openssl", "genrsa", "-out", "sa.key", "2048")
    (processes.home / "tokens.csv").write_text(f"{token},conformance,conformance,system:masters\n")
    egress = _write(processes, "egress.json", _no_egress(processes.home))
    processes.spawn(
        "kube-apiserver",
        f"--bind-address={HOST}",
        f"--advertise-address={HOST}",
        f"--secure-port={port}",
        f"--egress-selector-config-file={egress}",
        "--endpoint-reconciler-type=none",
        "--cert-dir=certs",
        "--token-auth-file=tokens.csv",
        "--anonymous-auth=false",
        "--service-account-issuer=conformance",
        "--service-account-key-file=sa.key",
        "--service-account-signing-key-file=sa.key",
        "--service-cluster-ip-range=10.96.0.0/24",
        "--enable-priority-and-fairness=false",
        *flags,
    )


def _await_ready(processes: Processes, port: int, ca: Path, token: str) -> Api:
    deadline = time.monotonic() + START_UP_SECONDS
    while time.monotonic() < deadline:
        processes.check()
        with contextlib.suppress(*NETWORK_ERRORS):  # the certificate may not be written yet
            api = Api(port, ca, token)
            # The default namespace is made in the background, after the server reports ready.
            if all(api.request("GET", p).ok for p in ("/readyz", "/api/v1/namespaces/default")):
                return api
            api.close()
        time.sleep(0.5)
    raise ConformanceError(f"the API server was not ready after {START_UP_SECONDS} s")


def _start_scheduler(plane: ControlPlane) -> None:
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(plane.kubeconfig), "qps": 500, "burst": 500},
        "leaderElection": {"leaderElect": False},
        "podMaxBackoffSeconds": 1,
    }
    plane.processes.spawn(
        "kube-scheduler",
        f"--config={_write(plane.processes, 'scheduler.json', config)}",
        "--secure-port=0",
        "--pod-max-in-unschedulable-pods-duration=1s",
    )


def _start_controllers(plane: ControlPlane, timers: Timers) -> None:
    plane.processes.spawn(
        "kube-controller-manager",
        f"--kubeconfig={plane.kubeconfig}",
        f"--controllers={','.join(CONTROLLERS)}",
        "--secure-port=0",
        "--leader-elect=false",
        "--kube-api-qps=500",
        "--kube-api-burst=500",
        "--flex-volume-plugin-dir=flex",
        "--node-monitor-period=500ms",
        "--node-monitor-grace-period=24h",  # nobody sends heartbeats
        f"--node-eviction-rate={1 / timers.taint_interval}",
        f"--resource-quota-sync-period={timers.quota_sync}s",
        "--pvclaimbinder-sync-period=1s",
    )
