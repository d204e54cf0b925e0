"""The report says where the time went."""

import re

from command import run
from resumable import job, write_recording


def test_each_part_has_time_only_if_it_had_work(backend):
    write_recording(4)
    result = run(*job(), "--resume", backend=backend)
    spent = result.report["seconds_spent"]
    assert list(spent) == ["reading", "transfer", "compute", "writing"]
    assert min(spent["reading"], spent["compute"], spent["writing"]) > 0
    for part, seconds in spent.items():
        share = int(re.search(rf"(\d+) % {part}", result.stderr)[1])
        assert abs(share - 100 * seconds / sum(spent.values())) <= 0.51

    assert run("in", "-p", "gain 2", backend=backend).report["seconds_spent"]["writing"] == 0
    assert not any(run(*job(), "--resume", backend=backend).report["seconds_spent"].values())
