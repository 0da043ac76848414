"""Shapes drawn at random from the table's families, from a megabyte to hundreds."""

import math
import random

from cases import DTYPES, Case

_FAMILIES = (
    "tiny", "small", "decode", "deep", "shallow", "broadcast", "attention", "large", "any",
)  # fmt: skip


class _Drawer(random.Random):
    def extent(self, least: int, most: int) -> int:
        """Return a power of two, a multiple of 8 or neither, as real shapes have all three."""
        value = math.exp(self.uniform(math.log(least), math.log(most)))
        rounded = (1 << round(math.log2(value)), round(value / 8) * 8, round(value))
        return max(least, self.choices(rounded, (9, 5, 6))[0])

    def sides(self, family: str, trans_b: bool, elements: float) -> tuple[int, int, int]:
        """Return M, N and K."""
        extent = self.extent
        if family in {"decode", "attention"}:
            length, head = extent(32, 8192 if family == "decode" else 600), extent(32, 256)
            m = self.choice((1, 1, extent(2, 16))) if family == "decode" else length
            return (m, length, head) if trans_b else (m, head, length)
        if family == "deep":
            m, n = extent(1, 100), extent(1, 100)
            k = 2 + int(elements / (m + n) / extent(1, 300))
            return m, n, k + -k % self.choice((1, 8, 64))
        if family == "shallow":
            return extent(2, 512), extent(8, 4096), self.choice((1, extent(2, 16)))
        bounds = {"tiny": (1, 16), "small": (12, 80), "broadcast": (2, 256), "large": (64, 1000)}
        least, most = bounds.get(family, (1, 1000))
        return extent(least, most), extent(least, most), extent(least, most)

    def case(self, family: str) -> Case:
        dtype = self.choices(("f32", "bf16", "f16", "f64"), (4, 4, 1, 1))[0]
        size = DTYPES[dtype].itemsize
        elements = self.choices((3e8, 6e7, 1e7, 1e6), (7, 1, 1, 1))[0] / size
        trans_a, trans_b = self.random() < 0.2, self.random() < 0.4
        m, n, k = self.sides(family, trans_b, elements)
        shared = self.choice("ab") if family == "broadcast" else None
        own = m * n + (shared != "a") * m * k + (shared != "b") * k * n
        # No case takes much over a millisecond of arithmetic.
        batch = max(1, int(min(elements / own, 6e10 / size / (m * n * k))))
        row = {
            "family": family,
            "name": f"{batch}x{m}x{n}x{k}",
            "a": f"{1 if shared == 'a' else batch}x{m}x{k}",
            "b": f"{1 if shared == 'b' else batch}x{k}x{n}",
            "trans_a": str(int(trans_a)),
            "trans_b": str(int(trans_b)),
            "interleaved": "0",
        }
        return Case(row, dtype)


def draw_cases(count: int, seed: int) -> list[Case]:
    drawer = _Drawer(seed)
    return [drawer.case(_FAMILIES[index % len(_FAMILIES)]) for index in range(count)]
