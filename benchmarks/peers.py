"""splitvote and its peers side by side, on the same input. Run it with `make bench`.

Each side of each job runs in a process of its own. The first call is cold: it imports the library
and compiles with an empty cache. The warm time is the median of the calls after it.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np
from common import print_table
from peer_jobs import JOBS, distributions

WARM_SECONDS, MOST_WARM_CALLS = 3, 200


def timed(call):
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def warm_time(call):
    times = []
    while sum(times) < WARM_SECONDS and len(times) < MOST_WARM_CALLS:
        times.append(timed(call)[0])
    return float(np.median(times))


def run_side(name, side):
    given = JOBS[name].make_input()
    cold, answer = timed(lambda: getattr(JOBS[name], side)(given))
    warm = warm_time(lambda: getattr(JOBS[name], side)(given))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(json.dumps([cold, warm, megabytes, np.asarray(answer).tolist()]))


def measure(python, name, side):
    with tempfile.TemporaryDirectory() as cache:
        command = [python, "-W", "ignore", __file__, "--side", side, name]
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "TQDM_DISABLE": "1"}
        printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(printed.stdout.splitlines()[-1])


def seconds(value):
    return f"{value:.1f} s" if value >= 1 else f"{value * 1000:.3g} ms"


def compare(peers, names):
    rows, warm_times, all_agree = [], {}, True
    for name in names:
        job = JOBS[name]
        cold, warm_times[name], memory, ours = measure(sys.executable, name, "ours")
        _, peer_warm, peer_memory, theirs = measure(peers, name, "peer")
        agree, how = job.check(np.array(ours), np.array(theirs))
        all_agree &= agree
        ratio = peer_warm / warm_times[name]
        rows.append(
            [
                *(name, job.peer_name, seconds(peer_warm), seconds(warm_times[name])),
                f"{ratio:.0f}×" + ("" if ratio >= job.target else f" (short of {job.target}×)"),
                seconds(cold),
                f"{memory:.0f} / {peer_memory:.0f}",
                how if agree else f"DISAGREE: {how}",
            ]
        )
    header = ["Work", "Peer", "Its time", "Ours", "Ratio", "Ours, cold", "Peak MB, ours / its"]
    print_table([*header, "Answers"], rows)
    if soft_f1 := warm_times.get("Soft macro F1, 1M × 10"):
        arrays = distributions(1_000_000, 2)
        reading = warm_time(arrays.sum)
        print(f"\nSoft macro F1 takes {soft_f1 / reading:.1f}× one sum of both arrays.")
    return all_agree


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", help="the Python of the peers' environment")
    parser.add_argument("--side", choices=["ours", "peer"], help=argparse.SUPPRESS)
    parser.add_argument("words", nargs="*", default=[""], help="run the jobs whose names hold one")
    arguments = parser.parse_args()
    chosen = [name for name in JOBS if any(word in name for word in arguments.words)]
    if arguments.side:
        run_side(arguments.words[0], arguments.side)
    elif not compare(arguments.peers or sys.executable, chosen):
        sys.exit("Some answers disagree.")
