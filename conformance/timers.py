"""How far time is compressed."""

from reslint.record import Record


class Timers(Record):
    """Durations in seconds; a comment that starts with a number gives a real cluster's."""

    toleration: int = 1  # 300: how long a pod tolerates an unreachable node
    # Not 1.0: a paused eviction limiter reports a rate of 1 and would never be resumed.
    taint_interval: float = 0.8  # 10: between two nodes of a zone being tainted
    quota_sync: float = 1.0  # 300: full recount of a ResourceQuota
    kubelet: float = 0.1  # time for a pod to start or to stop
    quiet: float = 1.5  # stillness needed before anything is called stuck
    deadline: float = 300.0  # longest wait before giving up with an error
