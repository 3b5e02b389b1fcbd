"""Tests that need other programs: a browser, gdb, and engines in other languages. JOSTLE is the command to test."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

JOSTLE = os.path.abspath(os.environ["JOSTLE"])
EXAMPLES = Path(__file__).parent.parent / "explorer" / "examples"
ENVIRONMENT = os.environ | {
    "GITHUB_STEP_SUMMARY": "",
    "PYTHONPATH": str(EXAMPLES.parent / "kits" / "python"),
    "PATH": os.path.dirname(JOSTLE) + os.pathsep + os.environ["PATH"],
}


def shell(folder, line):
    return subprocess.run(line, shell=True, cwd=folder, env=ENVIRONMENT, capture_output=True, text=True, check=False)


def jostle(folder, line, status):
    done = shell(folder, f"jostle {line}")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def adapter(name):
    return "--exec " + shlex.quote(shlex.join([sys.executable, "-B", str(EXAMPLES / f"{name}_adapter.py")]))


@pytest.fixture(scope="session")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    jostle(folder, "explore --fault no-separation,floor-rounding --seed 1 --edges 1000", 1)
    return folder


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    page, troubles = browser.new_page(), []
    page.on("console", lambda message: message.type == "error" and troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("dialog", lambda dialog: troubles.append(dialog))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or troubles.append(request))
    yield page
    page.close()
    assert not troubles
