"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("reports/**/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_page(page):
    text = page.read_text()
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "toml" and (name := re.match(r"# (\S+\.toml)", code)):
            Path(name[1]).write_text(code)
        elif language in ("python", "sh"):  # blocks marked `console` need data or take minutes
            command = [sys.executable, "-c"] if language == "python" else ["sh", "-ec"]
            done = subprocess.run([*command, code], capture_output=True, text=True, env=env)
            assert done.returncode == 0, done.stderr
