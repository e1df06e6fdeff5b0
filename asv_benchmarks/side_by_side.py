"""Time plsframe beside its peers in one run, check that they agree, and print a Markdown table.

python asv_benchmarks/side_by_side.py [PATTERN] [--threads N] [--random COUNT SEED]
"""

import argparse
import ctypes
import re
import sys
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from benchmarks.cases import CASES, drawn
from threadpoolctl import threadpool_limits

SECONDS = 0.25  # of repeats, in each of ROUNDS turns
ROUNDS = 3


@dataclass
class Contender:
    label: str
    call: object
    threads: int | None
    best: float = np.inf

    def run(self, seconds=0.0):
        """Keep the best time. The pause lets the last contender's idle threads stop spinning."""
        with threadpool_limits(self.threads):
            time.sleep(0.12 if seconds else 0)
            end = time.perf_counter() + seconds
            while True:
                start = time.perf_counter()
                answer = self.call()
                self.best = min(self.best, time.perf_counter() - start)
                if time.perf_counter() > end:
                    return answer

    def memory(self):
        """The rise in resident memory, which sees what C and Rust allocate too. Linux only."""
        if sys.platform != "linux" or self.best > 3:
            return "-"

        def peak():
            return int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1])

        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = peak()
        self.run()
        return f"{(peak() - before) / 1024:.0f}"


def race(job, threads):
    """Gives plsframe, the fastest peer, and the least that any peer's answer differs from ours."""
    ours, peers, gaps = Contender("plsframe", job.ours, threads), [], []
    answer = ours.run()
    for label, call in job.theirs():
        peers.append(peer := Contender(label, call, threads))
        if (theirs := peer.run()) is not None:
            gaps.append(np.max(abs(theirs - answer)) / np.max(np.abs(answer)))
        if peer.best < 3 or ("2 jobs" in label and peer.best < 40):
            peer.run()  # the first call may have paid for imports or worker processes
    if gaps and not min(gaps) <= job.tolerance:
        sys.exit(f"No peer agrees with plsframe: the nearest is {min(gaps):.1e} away.")
    peers = [peer for peer in peers if peer.best < 3 * min(p.best for p in peers)]
    if threads is None:  # BLAS's threads can cost a peer more than they give
        peers += [
            Contender(p.label, p.call, 1) for p in peers if p.best < 3 and "jobs" not in p.label
        ]
    for _ in range(ROUNDS):
        for contender in [ours, *peers]:
            if contender is ours or not 3 < contender.best < np.inf:
                contender.run(SECONDS)
        peers = [peer for peer in peers if peer.best < 1.5 * min(p.best for p in peers)]
    return ours, min(peers, key=lambda peer: peer.best, default=None), min(gaps, default=None)


def milliseconds(contender):
    value = contender.best * 1e3
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the cases")
    parser.add_argument("--threads", type=int, help="limit every package's BLAS and plsframe")
    parser.add_argument("--random", type=int, nargs=2, metavar=("COUNT", "SEED"), help="draw cases")
    options = parser.parse_args()
    cases = drawn(*options.random) if options.random else CASES
    warnings.simplefilter("ignore")
    print("| Case | ms | MB | Fastest peer | ms | MB | Ratio | Differ by |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    ratios = []
    for name in filter(re.compile(options.pattern).search, cases):
        with cases[name]() as job:
            ours, peer, gap = race(job, options.threads)
            cells = [name, milliseconds(ours), "-" if "command" in name else ours.memory()]
            if peer:
                ratio = peer.best / ours.best
                cells += [
                    peer.label,
                    milliseconds(peer),
                    peer.memory(),
                    f"{ratio:.1f}",
                    f"{gap:.0e}" if gap else "0",
                ]
                ratios += [ratio] * bool(re.match(r"fit|\d+-fold|leave", name))
        print("| " + " | ".join(cells + [""] * (8 - len(cells))) + " |", flush=True)
    if ratios:
        print(
            f"\nFits and cross-validations: geometric mean {np.exp(np.log(ratios).mean()):.1f}, "
            f"lowest {min(ratios):.1f}, {sum(r >= 2 for r in ratios)} of {len(ratios)} reach 2."
        )


if __name__ == "__main__":
    main()
