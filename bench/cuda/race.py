"""Races batchmm on a GPU against cuBLAS, torch.matmul and the card's limit."""

import argparse
import csv
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch

import batchmm
import gpu
from cases import Case, Product, read_cases
from cublas import Cublas
from random_cases import draw_cases

AWKWARD = ("tiny", "shallow", "deep", "decode", "broadcast")
STRATEGIES = (
    "to_mul", "stream_k", "merge_batch", "iter_batch_broadcast", "iter_batch", "a_full_load",
    "b_full_load", "base",
)  # fmt: skip


@dataclass(frozen=True)
class Result:
    case: Case
    strategy: str
    memory_seconds: float
    arithmetic_seconds: float
    times: dict[str, float]
    """In seconds; NaN for a wrong result, or none."""

    def speedup(self, *peers: str) -> float:
        right = [self.times[peer] for peer in peers if not math.isnan(self.times[peer])]
        return min(right, default=math.nan) / self.times["batchmm"]

    @property
    def of_limit(self) -> float:
        return max(self.memory_seconds, self.arithmetic_seconds) / self.times["batchmm"]


def checked_seconds(product: Product, run: Callable[[], object]) -> float:
    product.c.fill_(math.nan)
    try:
        run()
    except RuntimeError as error:
        # One refusal must not cost the other cases their times. A fault of the GPU raises again.
        print(error, flush=True)
        return math.nan
    return gpu.seconds(run) if product.is_right() else math.nan


def race(case: Case, cublas: Cublas, with_strategies: bool) -> Result:
    product = Product(case)
    a, b, c = product.a, product.b, product.c
    contenders: dict[str, Callable[[], object]] = {
        "batchmm": partial(batchmm.matmul, a, b, out=c),
        "cublas": cublas.prepare(a, b, c),
        "torch": partial(torch.matmul, a, b, out=c),
    }
    for strategy in STRATEGIES if with_strategies else ():
        try:
            batchmm.plan(a, b, target="cuda", strategy=strategy)
        except ValueError:
            continue  # It cannot do this product.
        contenders[strategy] = partial(batchmm.matmul, a, b, out=c, strategy=strategy)
    times = {who: checked_seconds(product, run) for who, run in contenders.items()}
    # The clock follows the power that was drawn just before, so each also goes in the other order.
    for who in reversed(contenders):
        if not math.isnan(times[who]):
            times[who] = min(times[who], gpu.seconds(contenders[who]))
    return Result(
        case,
        batchmm.plan(a, b, target="cuda").strategy,
        product.bytes / gpu.bytes_per_second(),
        product.flops / gpu.flops_per_second(case.dtype),
        times,
    )


def describe(result: Result) -> str:
    times = result.times
    line = (
        f"{result.case!s:34}{result.strategy:22}{times['batchmm'] * 1e6:9.1f} us"
        f"{result.speedup('cublas'):8.2f}x cuBLAS{result.speedup('torch'):8.2f}x PyTorch"
        f"{result.of_limit:6.0%} of the limit"
    )
    faster = {
        name: times[name]
        for name in STRATEGIES
        if times.get(name, math.inf) < 0.95 * times["batchmm"]
    }
    if faster:
        best = min(faster, key=faster.__getitem__)
        line += f"; {best} is {times['batchmm'] / faster[best]:.2f}x as fast"
    wrong = [who for who, time in times.items() if math.isnan(time)]
    return line + (f"; WRONG: {', '.join(wrong)}" if wrong else "")


def mean(ratios: Iterable[float]) -> float:
    known = [ratio for ratio in ratios if not math.isnan(ratio)]
    return statistics.geometric_mean(known) if known else math.nan


def summarize(results: list[Result]) -> list[str]:
    groups = {result.case.row["family"]: (result.case.row["family"],) for result in results}
    lines = ["", "Geometric means, against the faster of cuBLAS and PyTorch:"]
    for label, families in (groups | {", ".join(AWKWARD): AWKWARD}).items():
        members = [result for result in results if result.case.row["family"] in families]
        speedup = mean(result.speedup("cublas", "torch") for result in members)
        lines.append(
            f"{speedup:8.2f}x{mean(r.of_limit for r in members):6.0%} of the limit  {label}"
        )
    bound = [result for result in results if result.memory_seconds >= result.arithmetic_seconds]
    lines.append(
        f"Where memory is the limit: {mean(result.of_limit for result in bound):.0%} of it; "
        f"{sum(result.of_limit < 0.8 for result in bound)} of {len(bound)} cases are below 80%"
    )
    slower = [str(result.case) for result in results if result.speedup("cublas") < 0.95]
    return [*lines, f"Below 0.95x cuBLAS: {', '.join(slower) or 'none'}"]


def as_text(name: str) -> str:
    """Mark what a spreadsheet would run as a formula."""
    return f"'{name}" if name.lstrip().startswith(tuple("=+-@")) else name


def replace_table(path: Path, results: list[Result]) -> None:
    """Write beside the old table first, so that a full disk leaves it whole."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        write_table(draft, results)
        draft.replace(path)


def write_table(path: Path, results: list[Result]) -> None:
    timed = ["batchmm", "cublas", "torch", *STRATEGIES]
    with path.open("w", newline="", encoding="utf-8") as table:
        # Spreadsheets may split at other delimiters than the comma.
        writer = csv.writer(table, quoting=csv.QUOTE_ALL)
        writer.writerow(
            [
                "family",
                "name",
                "dtype",
                "strategy",
                *(f"{who}_us" for who in ["memory", "arithmetic", *timed]),
            ]
        )
        for result in results:
            times = [
                result.memory_seconds,
                result.arithmetic_seconds,
                *map(result.times.get, timed),
            ]
            writer.writerow([
                *(as_text(result.case.row[key]) for key in ("family", "name")), result.case.dtype,
                result.strategy, *("" if time is None else f"{time * 1e6:.1f}" for time in times),
            ])  # fmt: skip


def main(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases", nargs="?", type=Path, default=Path(__file__).with_name("cases.csv")
    )
    parser.add_argument("--random", type=int, metavar="N", help="race N fresh shapes instead")
    parser.add_argument("--seed", type=int, default=0, help="for --random")
    parser.add_argument("--only", default="", help="a pattern to find in 'family name dtype'")
    parser.add_argument(
        "--strategies", action="store_true", help="also force each one that can run"
    )
    parser.add_argument("--csv", type=Path, help="write every time here")
    arguments = parser.parse_args(words)
    if arguments.csv and arguments.csv.exists() and not arguments.csv.is_file():
        parser.error(f"--csv: {arguments.csv} is not a plain file")

    torch.manual_seed(0)
    # All three then sum in f32, and round once.
    torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = False
    torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = False
    print(f"{gpu.name()}; a copy moves {gpu.bytes_per_second() / 1e9:.0f} GB/s")
    cublas = gpu.open_cublas()
    results = []
    drawn = draw_cases(arguments.random or 0, arguments.seed)
    for case in drawn or read_cases(arguments.cases):
        if re.search(arguments.only, str(case)):
            results.append(race(case, cublas, arguments.strategies))
            print(describe(results[-1]), flush=True)
            # After every case, so that a race that is cut short keeps its times.
            if arguments.csv:
                replace_table(arguments.csv.resolve(), results)
    print(*summarize(results), sep="\n")
    ours = ("batchmm", *STRATEGIES)
    return int(any(math.isnan(result.times.get(who, 0)) for result in results for who in ours))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
