"""Fuzzes each target for some seconds of CPU time, since cores may be shared. `make fuzz` runs it.

An input that finds a fault is left in <build>/found/<target>/. Shrink it with -minimize_crash=1,
and keep it in faults/<target>/ under a name that says what is wrong with it.
"""

import argparse
import hashlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

TARGETS = sorted(path.stem for path in (Path(__file__).parent / "targets").glob("*.c"))
LIMITS = ["-timeout=25", "-malloc_limit_mb=1025", "-rss_limit_mb=4096"]
# With so many features, the entropic schedule's own bookkeeping takes over half of the time.
SEARCH = ["-entropic=0", "-reload=0", "-print_funcs=0", "-print_final_stats=1"]
# Short traces and a small quarantine make each input several times cheaper.
SANITIZERS = {
    "ASAN_OPTIONS": "malloc_context_size=2:quarantine_size_mb=32:handle_abort=1",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}


def write_seeds(target, corpus):
    from fuzz.seeds import data_files, replies, small_formats, tables

    [make] = {
        vars(module)[target]
        for module in (data_files, replies, small_formats, tables)
        if target in vars(module)
    }
    with tempfile.TemporaryDirectory() as folder:
        seeds = list(make(Path(folder)))
    corpus.mkdir(parents=True)
    for content in seeds:
        (corpus / hashlib.sha1(content).hexdigest()).write_bytes(content)


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def start(build, target, log, *arguments):
    with log.open("wb") as output:
        environment = SANITIZERS | os.environ | {"FUZZ_TARGET": target}
        command = [build / "tests/fuzz/fuzzer", *LIMITS, *arguments]
        return subprocess.Popen(command, env=environment, stdout=output, stderr=output)


def fuzz(build, target, corpus, seconds):
    """Returns whether it found no fault."""
    found = build / "found" / target
    found.mkdir(parents=True, exist_ok=True)
    log = found.with_suffix(".log")
    faults = Path(__file__).parent / "faults" / target
    folders = [corpus, faults] if faults.exists() else [corpus]
    used = 0
    with start(build, target, log, *SEARCH, f"-artifact_prefix={found}/", *folders) as process:
        try:
            while process.poll() is None and (used := cpu_seconds(process)) < seconds:
                time.sleep(0.5)
        finally:
            process.send_signal(signal.SIGUSR1)

    text = log.read_text(errors="replace")
    executions = int([0, *re.findall(r"number_of_executed_units: (\d+)", text)][-1])
    edges, features = map(int, [(0, 0), *re.findall(r" cov: (\d+) ft: (\d+)", text)][-1])
    is_clean = process.returncode == 0 and executions > 0
    print(
        f"{target:16}{used:6.0f} CPU seconds{executions:12,} executions"
        + f"{edges:8,} edges{features:8,} features  "
        + ("no fault" if is_clean else f"FAULT: see {log}"),
        flush=True,
    )
    return is_clean


def show_coverage(build, target, corpus):
    """For each source file that the corpus enters: the edges reached, and the functions missed."""
    log = build / "found" / f"{target}.coverage"
    start(build, target, log, "-runs=0", "-print_coverage=1", corpus).wait()
    files = defaultdict(list)
    pattern = r"COVERED_FUNC: hits: \d+ edges: (\d+)/(\d+) (\S+) \S*?src/(\S+\.c):"
    for reached, total, function, file in re.findall(pattern, log.read_text(errors="replace")):
        files[file].append((int(reached), int(total), function))
    for file, functions in sorted(files.items()):
        if reached := sum(count for count, _, _ in functions):
            missed = " ".join(name for count, _, name in functions if count == 0)
            print(f"    {file:40}{reached:5}/{sum(total for _, total, _ in functions):<5} {missed}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"by default all: {', '.join(TARGETS)}")
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--seconds", type=float, required=True, help="of CPU time, for each target")
    parser.add_argument("--coverage", action="store_true", help="list what is reached of each source file")
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"there is no target {unknown.pop()}")

    outcomes = []
    for target in options.targets or TARGETS:
        corpus = options.build / "corpus" / target
        if not corpus.exists():
            write_seeds(target, corpus)
        outcomes.append(fuzz(options.build, target, corpus, options.seconds))
        if options.coverage:
            show_coverage(options.build, target, corpus)
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
