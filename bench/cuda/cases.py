"""The table of cases, and their operands."""

import csv
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

DEVICE = "cuda"
DTYPES = {"f32": torch.float32, "f64": torch.float64, "bf16": torch.bfloat16, "f16": torch.float16}


@dataclass(frozen=True)
class Case:
    row: dict[str, str]
    dtype: str

    def __str__(self) -> str:
        return f"{self.row['family']} {self.row['name']} {self.dtype}"

    def operand(self, name: str) -> torch.Tensor:
        """Return "a" or "b", random and stored as the row says."""
        shape = [int(extent) for extent in self.row[name].split("x")]
        swaps = [(-1, -2)] if self.row[f"trans_{name}"] == "1" else []
        swaps += [(-2, -3)] if self.row["interleaved"] == "1" and len(shape) > 2 else []
        for i, j in swaps:
            shape[i], shape[j] = shape[j], shape[i]
        values = torch.empty(shape, dtype=DTYPES[self.dtype], device=DEVICE).uniform_(-1, 1)
        for i, j in reversed(swaps):
            values = values.transpose(i, j)
        return values


def read_cases(path: Path) -> list[Case]:
    with path.open(encoding="utf-8-sig") as table:
        return [
            Case(row, dtype) for row in csv.DictReader(table) for dtype in row["dtypes"].split()
        ]


class Product:
    """Operands, an output, and a sample of the exact result."""

    def __init__(self, case: Case) -> None:
        self.a, self.b = case.operand("a"), case.operand("b")
        batch = np.broadcast_shapes(self.a.shape[:-2], self.b.shape[:-2])
        self.c = self.a.new_empty((*batch, self.a.shape[-2], self.b.shape[-1]))
        k = self.a.shape[-1]
        self.bytes = sum(tensor.nbytes for tensor in (self.a, self.b, self.c))
        self.flops = 2 * k * self.c.numel()

        count = max(4, min(4096, 2**24 // k))
        self._sample = [torch.randint(extent, (count,), device=DEVICE) for extent in self.c.shape]
        for index, extent in zip(self._sample, self.c.shape, strict=True):
            index[0], index[-1] = 0, extent - 1
        *matrix, row, column = self._sample
        rows = self.a.expand(*batch, -1, -1)[(*matrix, row)].double()
        columns = self.b.mT.expand(*batch, -1, -1)[(*matrix, column)].double()
        self._exact = (rows * columns).sum(-1)
        # One rounding of the result, and those of a sum whose errors fall at random.
        sums = torch.finfo(torch.promote_types(self.c.dtype, torch.float32)).eps
        typical = math.sqrt(k) / 3
        self._bound = (self._exact.abs() + typical) * torch.finfo(self.c.dtype).eps + 8 * sums * k
        # Tensor cores truncate once for every 16 of K, and those errors do not cancel.
        if self.c.itemsize == 2:
            self._bound += typical * sums * k / 16

    def is_right(self) -> bool:
        errors = (self.c[tuple(self._sample)].double() - self._exact).abs()
        return bool((errors <= self._bound).all())
