"""What the tests share. Command tests run the real program."""

import json
import subprocess
import sys
from pathlib import Path

from treetrace.api import Examined
from treetrace.logic.proof import prove
from treetrace.spec.reader import read_spec

ROOT = Path(__file__).parent.parent
SPECS = ROOT / "specs"
EXAMPLES = sorted([*SPECS.glob("*.yaml"), *SPECS.glob("*.json")])
PROGRAM = [sys.executable, "-m", "treetrace"]


def run(*arguments, stdin="", **options):
    """Run treetrace. Whatever it is given, it must not crash."""
    data = stdin if isinstance(stdin, bytes) else stdin.encode()
    done = subprocess.run([*PROGRAM, *map(str, arguments)], input=data, capture_output=True, timeout=120, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr and "Internal error" not in done.stderr, done.stderr
    return done


def traces(*arguments, **options):
    """The result of `route --format jsonl`."""
    done = run("route", *arguments, "--format", "jsonl", **options)
    assert done.returncode in (0, 1), done.stderr
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def examine(spec):
    """Read and prove a spec given as text or as plain data."""
    text = spec if isinstance(spec, str) else json.dumps(spec)
    draft = read_spec(text, "spec.yaml")
    return Examined(draft.tree, draft.problems + (prove(draft.tree, draft.unsound) if draft.tree else []), "spec.yaml")


def tree_of(spec):
    """The API's tree for a spec given as text or as plain data. Its `structure` is the model's."""
    return examine(spec).proved()


def chain(depth):
    """The text of a spec that is so many splits deep: x < 1, else x < 2, and so on."""
    opening = "".join(
        f'"branches": [{{"when": "x < {level}", "predict": {level}}}, {{"when": "x >= {level}", '
        for level in range(1, depth + 1)
    )
    return f'{{"tree": {{{opening}"predict": 0{"}]" * depth}}}}}'


def unwrapped(text):
    return " ".join(text.split())
