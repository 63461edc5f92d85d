"""How treetrace behaves among other programs."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE

import pytest

from tests.support import PROGRAM, SPECS, run

pty = pytest.importorskip("pty", reason="These tests need POSIX.")
ROUTE = [*PROGRAM, "route", str(SPECS / "claim-cost.yaml")]
HEADER, ROW = b"id,tenure,prior_claims,vehicle_age\n", b"a,1,0,0\n"


def route(*arguments, **options):
    return run(*ROUTE[len(PROGRAM) :], *arguments, **options)


def shell(script):
    done = subprocess.run(["bash", "-c", f'route() {{ "${{R[@]}}" "$@"; }}; R=("$@"); {script}', "-", *ROUTE],
                          capture_output=True, text=True, timeout=60)  # fmt: skip
    return done.stdout, done.stderr


@pytest.mark.parametrize("lines", [1, 400_000])
def test_head_ends_an_endless_run_quietly(lines):
    endless = "(echo tenure,prior_claims,vehicle_age; yes 1.0000,0,0)"
    assert shell(f"{endless} 2>/dev/null | route -f csv -j 2 | head -{lines} | wc -l") == (f"{lines}\n", "")


def test_process_substitution():
    output, _ = shell(f"route <(cat '{SPECS}/claim-cost.csv') -f csv --columns leaf -o >(cut -d, -f5); wait $!")
    assert output == "tree_leaf\n4\n6\n"


def test_a_slow_pipe_is_answered_as_records_arrive():
    with subprocess.Popen([*ROUTE, "-f", "jsonl"], stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        process.stdin.write(HEADER)
        for row in (1, 2, 3):
            process.stdin.write(ROW)
            assert process.stdout.readline().startswith(b'{"row": %d,' % row)
        process.stdin.close()
        assert process.wait() == 0


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_the_old_file_and_no_process(number, write):
    output = write("out.csv", "old")
    command = [*ROUTE, "-j", "2", "-o", output]
    listening = partial(signal.signal, number, signal.SIG_DFL)  # a shell's background job inherits an ignored SIGINT
    options = {"bufsize": 0, "start_new_session": True, "preexec_fn": listening}
    with subprocess.Popen(command, stdin=PIPE, stderr=PIPE, **options) as process:
        process.stdin.write(HEADER + ROW * 500_000)
        os.killpg(process.pid, number)
        assert (process.wait(), process.stderr.read().strip()) == (128 + number, b"")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="There is no device that is always full.")
@pytest.mark.parametrize("rows", [1, 400_000])
def test_a_full_disk_is_exit_2(rows, write):
    done = route(write("in.csv", HEADER + ROW * rows), "-o", "/dev/full")
    assert done.returncode == 2 and "No space left" in done.stderr


def test_a_failed_run_leaves_the_old_file(write):
    output = write("out.csv", "old")
    assert route("-o", output, stdin=HEADER + ROW + b'"b,1').returncode == 2
    assert [path.read_text() for path in output.parent.iterdir()] == ["old"]


def test_the_input_can_be_the_output_through_a_symlink(write, tmp_path):
    records = write("in.csv", HEADER + ROW)
    records.chmod(0o640)
    (tmp_path / "link.csv").symlink_to(records)
    route(records, "-o", tmp_path / "link.csv", "--columns", "leaf")
    assert records.read_bytes() == HEADER[:-1] + b",tree_leaf\na,1,0,0,3\n"
    assert (tmp_path / "link.csv").is_symlink() and records.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("options", [[], ["-f", "csv", "--expect", "id"], ["-f", "jsonl"]])
def test_output_that_would_lose_the_input_is_refused(options, write):
    records = write("in.txt", HEADER + ROW)
    assert route(records, "-o", records, *options).returncode == 2
    assert records.read_bytes() == HEADER + ROW


def test_a_non_blocking_pipe_is_read_to_its_end():
    reader, writer = os.pipe()
    os.set_blocking(reader, False)
    with subprocess.Popen([*ROUTE, "-f", "jsonl"], stdin=reader, stdout=PIPE, stderr=PIPE) as process:
        os.close(reader)
        os.write(writer, HEADER + ROW)
        process.stdout.readline()
        time.sleep(0.05)
        os.write(writer, ROW)
        os.close(writer)
        assert process.communicate()[1].startswith(b"2 records")


def test_appending_to_the_input_is_refused(write):
    records = write("in.csv", HEADER + ROW)
    assert "is also the output" in shell(f"route '{records}' -f csv >> '{records}'")[1]
    assert records.read_bytes() == HEADER + ROW


def test_dev_stdout_and_a_named_pipe(tmp_path):
    assert "Leaf 3" in route("-o", "/dev/stdout", stdin=HEADER + ROW).stdout
    os.mkfifo(tmp_path / "pipe")
    assert "Leaf 4" in shell(f"cat '{tmp_path}/pipe' & route '{SPECS}/claim-cost.csv' -o '{tmp_path}/pipe'; wait")[0]


def on_terminal(*arguments, pause=0, stdin=HEADER + ROW, **environment):
    reader, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **environment}
    with subprocess.Popen([*ROUTE, *arguments], stdin=PIPE, stdout=terminal, stderr=terminal, env=environment) as child:
        os.close(terminal)
        for piece in (stdin, *[ROW * 10_000] * 3) if pause else (stdin,):
            child.stdin.write(piece)
            child.stdin.flush()
            time.sleep(pause)
        child.stdin.close()
        screen = b""
        with suppress(OSError):
            while data := os.read(reader, 4096):
                screen += data
    os.close(reader)
    return screen.decode()


def test_colour_is_for_a_terminal_and_honours_no_color():
    assert "\x1b[1;32mLeaf 3: 6200 dollars" in on_terminal()
    assert "\x1b" not in on_terminal(NO_COLOR="1") + route(stdin=HEADER + ROW).stdout


def test_a_terminal_never_obeys_a_cell():
    assert "\\x1b[2J" in on_terminal("-f", "csv", stdin=HEADER + b"\x1b[2J" + ROW)


def test_a_long_run_to_a_file_shows_progress(tmp_path):
    assert " lines" in on_terminal("-o", tmp_path / "out.csv", pause=0.4)
