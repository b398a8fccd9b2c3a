"""A saved run while tabs have it open, with what has been worked out from it."""

from __future__ import annotations

import gc
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from dualsvdae.detection.flags import Flags, Rule
from dualsvdae.rows import Positions
from dualsvdae.ui.state.jobs import PREPARING, Job, JobQueue
from dualsvdae.views.backlog import Backlog, backlog, verdicts_in_force
from dualsvdae.workspace import runs, steps
from dualsvdae.workspace.alerts import Alerts
from dualsvdae.workspace.records import RunInfo
from dualsvdae.workspace.store import Store

if TYPE_CHECKING:
    from dualsvdae.detection.groups import Group
    from dualsvdae.detection.metrics import Metrics
    from dualsvdae.detection.reasons import Reason
    from dualsvdae.detection.result import Result
    from dualsvdae.features.unusual_rows import UnusualRows

T = TypeVar("T")
REMEMBERED = 64  # answers kept for each run; the largest is one number a node

# Tabs on the same run share it, and it leaves memory with the last of them.
_open: WeakValueDictionary[str, Run] = WeakValueDictionary()


class _Standing(NamedTuple):
    alerts: Alerts
    verdicts: dict[int, str]


class Run:
    """It holds nothing that one visitor chose: that is in their `Session`."""

    def __init__(self, saved: runs.Run) -> None:
        self.saved = saved
        self.result = result = saved.result
        self.graph = result.graph
        self._answers: OrderedDict[Hashable, Any] = OrderedDict()
        self._jobs: dict[Hashable, Job[Any]] = {}
        self._lock = threading.Lock()
        _open[saved.info.id] = self
        self.warming = PREPARING.submit(lambda job: _warm(result))

    @property
    def info(self) -> RunInfo:
        return self.saved.info

    @property
    def marking(self) -> Job[UnusualRows]:
        result = self.result
        return self.start_once("marking", PREPARING, lambda job: result.unusual_rows)

    def unfinished(self, patience: float) -> Job[Any] | None:
        """The job, if any, after which Inspect has more to show."""
        if not self.warming.wait(0 if self.result.explained else patience):  # saved reasons show at once
            return self.warming
        return None if self.marking.wait(patience / 2) else self.marking

    def remember(self, question: Hashable, answer: Callable[[], T]) -> T:
        """Work something out once. Keys are small, so no graph is ever hashed."""
        with self._lock:
            if question in self._answers:
                self._answers.move_to_end(question)
                return self._answers[question]
        value = answer()
        with self._lock:
            self._answers[question] = value
            if len(self._answers) > REMEMBERED:
                self._answers.popitem(last=False)
        return value

    def start_once(self, name: Hashable, lane: JobQueue, work: Callable[[Job[T]], T]) -> Job[T]:
        """The job of this name, which is kept for as long as the run is open."""
        with self._lock:
            if name not in self._jobs:
                self._jobs[name] = lane.submit(work)
            return self._jobs[name]

    def flags(self, rule: Rule) -> Alerts:
        return self._standing(rule).alerts

    def verdicts(self, rule: Rule) -> dict[int, str]:
        return self._standing(rule).verdicts

    def backlog(self, rule: Rule) -> Backlog:
        standing = self._standing(rule)
        # A note changes nothing here, and is saved at each pause in the typing.
        question = "backlog", rule, hash(frozenset(standing.verdicts.items()))
        return self.remember(question, lambda: backlog(self.result, standing.alerts, standing.verdicts))

    def set_rule(self, rule: Rule) -> None:
        self.saved.set_rule(rule)

    def unusual(self) -> UnusualRows | None:
        """None until `marking` is done."""
        return self.marking.value

    def reasons(self, nodes: Positions) -> list[list[Reason]]:
        """Only the saved ones until `warming` is done, which takes seconds for a million nodes."""
        if not self.warming.done:
            return [self.result.explained.get(node, []) for node in nodes.tolist()]
        return self.remember(("reasons", *nodes.tolist()), lambda: self.result.reasons(nodes))

    def groups(self, rule: Rule) -> Job[list[Group]]:
        from dualsvdae.detection.groups import find_groups

        result, flags = self.result, self.flags(rule)
        return self.remember(
            ("groups", flagged(flags)), lambda: PREPARING.submit(lambda _: find_groups(result, flags))
        )

    def metrics(self, flags: Flags, node_type: str | None = None) -> Metrics | None:
        def measure() -> Metrics | None:
            truth = self.graph.truth(self.info.normal_class)
            if truth is not None and node_type is not None:
                truth = np.where(self.graph.node_types == node_type, truth, -1).astype(np.int8)
            return self.result.metrics(truth, flags)

        return self.remember(("metrics", flagged(flags), node_type), measure)

    def _standing(self, rule: Rule) -> _Standing:
        """Read again whenever a verdict or note has changed, in any tab or process."""
        revision = self.saved.verdicts.revision()
        latest = self.remember(("standing", rule), dict[tuple[int, int], _Standing])
        if (standing := latest.get(revision)) is None:
            alerts = self.saved.alerts(rule)
            latest.clear()
            standing = latest[revision] = _Standing(alerts, verdicts_in_force(alerts))
        return standing


def flagged(flags: Flags) -> Hashable:
    """For the key of what depends on flags. The rule will not do: undoing an old verdict changes them too."""
    return flags.rule, hash(flags.nodes.tobytes())


def open_run(run_id: str) -> Run:
    info = Store().info(run_id)
    if (run := _open.get(info.id)) is None:
        gc.collect()  # first let go of the runs of closed tabs
        return Run(steps.open_run(info.id))
    run.saved.info = info
    return run


def _warm(result: Result) -> None:
    result.graph.ids.get_indexer(result.graph.bare_ids[:1])  # both are made on first use
    result.reasoner.explain(result.order[:1])  # a reopened run first makes the model's inputs again
