# SPDX-License-Identifier: MIT
"""The commands of docs/tutorial.md, as they stand there."""

import os
import re
import shutil

from support import ROOT, free_port, run

PAGE = (ROOT / "docs/tutorial.md").read_text()


def blocks(kind):
    return re.findall(rf"(?ms)^```{kind}\n(.*?)^```", PAGE)


def test_flaskr_goes_from_nothing_to_enforced(tmp_path):
    # make has run pip already, as the guest has no network.
    shutil.copy(ROOT / "build/tests/flask-3.1.3.tar.gz", tmp_path)
    port = str(free_port())
    script = re.sub(r"(?m)^pip .*\n", "", "".join(blocks("sh"))).replace(":5000", f":{port}")
    done = run(
        ["bash", "-ec", f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{script}"],
        cwd=tmp_path,
        env=os.environ | {"FLASK_RUN_PORT": port},
        timeout=1200,
    )
    assert done.status == 0, done
    assert done.stdout.count("24 passed") == 2
    assert f"promises =\n{blocks('ini')[0]}" in done.stdout
    assert re.search(".*".join(map(re.escape, blocks("text")[0].split("..."))), done.stdout)
    assert done.stdout.count("<h1>Posts</h1>") == 2
    status, refusal = done.stdout.splitlines()[-2:]
    assert status.endswith("500")
    assert re.search(r"add the line 'read = \S*/flaskr/static/style.css'", refusal)
