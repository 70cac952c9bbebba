# SPDX-License-Identifier: MIT
import markdown

from libraries.job import Job

SECTION = "# Title\n\n| a |\n|---|\n| *b* |\n\n```python\nimport os\n```\n\n"


class Convert(Job):
    """convert text, with extensions"""

    def work(self):
        return markdown.markdown(SECTION * 50, extensions=["extra", "toc", "codehilite"])

    def check(self, result):
        for part in ('<h1 id="title', "<td><em>b</em></td>", '<span class="kn">import</span>'):
            assert result.count(part) == 50
