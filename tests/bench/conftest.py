# SPDX-License-Identifier: MIT
import pytest
from bench.guest import run
from bench.plan import jobs_by_table


@pytest.fixture(scope="session")
def measured():
    """The figures of the whole plan, cut short, with this boot standing in for all three."""
    figures, outputs = {}, {}
    for jobs in jobs_by_table(quick=True).values():
        for job in jobs:
            command = tuple(job.command)
            if command not in outputs:
                outputs[command] = run(job._replace(label=""))
            figures |= {job.label + name: value for name, value in outputs[command].items()}
    return figures
