"""Operands for the tests."""

import numpy as np


def integers(*shape, dtype="f4"):
    """Small enough that their products are exact in every type."""
    return np.random.default_rng(shape).integers(-3, 4, shape).astype(dtype)


def to_bf16(array):
    return (array.astype("f4").view("u4") >> 16).astype("u2").view("V2")


def from_bf16(array):
    return (array.view("u2").astype("u4") << 16).view("f4")
