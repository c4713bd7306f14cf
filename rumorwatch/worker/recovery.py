"""Where to resume a partition, given what Redis and Kafka each hold, and what that costs."""

import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from rumorwatch.worker.kafka.broker import partition_name

if TYPE_CHECKING:  # it loads numba, which `doctor` can do without until it checks the model
    from rumorwatch.worker.monitoring.metrics import Metrics

log = logging.getLogger(__name__)


class Extent(NamedTuple):
    """What Kafka knows of a partition."""

    start: int
    end: int
    reached: int  # how far the group is known to have stored it


class Resumption(NamedTuple):
    offset: int
    lost: range  # offsets that are needed and that Kafka no longer holds
    behind: bool  # Redis has lost work that it had stored
    rewound: bool  # Kafka has lost records that were read, as when a topic is made anew


def resumption(stored: int | None, extent: Extent) -> Resumption:
    start, end, reached = extent
    if stored is None and not reached:  # a new group starts wherever the topic does
        return Resumption(start, range(0), behind=False, rewound=False)
    offset = stored or 0
    if offset > end:  # what stands at these offsets now is unknown, and a duplicate does no harm
        return Resumption(start, range(0), behind=False, rewound=True)
    return Resumption(max(offset, start), range(offset, start), behind=offset < reached <= end, rewound=False)


class Recovery:
    """Tells the operator of a rebuild or a gap, once for each."""

    def __init__(self, metrics: "Metrics") -> None:
        self._metrics = metrics
        self._targets: dict[str, int] = {}  # of the rebuild under way

    def report(
        self, plans: Mapping[str, Resumption], stored: Mapping[str, int | None], extents: Mapping[str, Extent]
    ) -> None:
        behind = {name: extents[name].reached for name, plan in plans.items() if plan.behind}
        if behind.keys() - self._targets.keys():
            log.warning("Redis has lost data; rebuilding from Kafka", extra={"from": stored, "to": behind})
            self._metrics["rebuilds_total"].inc()
        self._targets = behind | {name: target for name, target in self._targets.items() if name in plans}
        for name, (offset, lost, _, rewound) in plans.items():
            if lost:
                gap = {"partition": name, "first": lost[0], "last": lost[-1], "records": len(lost)}
                log.error("Kafka no longer holds records that are needed", extra=gap)
                self._metrics["lost_records_total"].inc(len(lost))
            if rewound:
                fields = {"partition": name, "stored": stored[name], "offset": offset}
                log.error("the partition ends before the stored offset; reading it again", extra=fields)

    def follow(self, offsets: Mapping[str, int]) -> None:
        if self._targets and all(
            offsets.get(name, target) >= target for name, target in self._targets.items()
        ):
            log.info("the rebuild is done")
            self._targets = {}

    def reads_again(self, record: Any) -> bool:
        """Whether this Kafka record was handled before Redis lost it."""
        return bool(record.offset < self._targets.get(partition_name(record), 0))
