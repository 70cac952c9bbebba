# SPDX-License-Identifier: MIT
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from libraries.job import Job

environment = Environment(loader=FileSystemLoader("templates"), autoescape=True)


class Render(Job):
    """render templates"""

    def prepare(self):
        Path("templates/base.html").write_text("<ul>{% block items %}{% endblock %}</ul>")
        Path("templates/list.html").write_text(
            '{% extends "base.html" %}{% block items %}'
            "{% for item in items %}<li>{{ item }}{% endfor %}{% endblock %}"
        )

    def work(self):
        return environment.get_template("list.html").render(items=["a&b"] * 2000)

    def check(self, result):
        assert result == f"<ul>{'<li>a&amp;b' * 2000}</ul>"
