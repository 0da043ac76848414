"""einsum against numpy.einsum."""

import functools

import array_api_strict
import drawn
import numpy as np
import opt_einsum
import pytest
from drawn import assert_same, exactly, whole
from hypothesis import given
from hypothesis import strategies as st

import batchmm


@st.composite
def equations(draw, operands):
    """With diagonals, ellipses, extents of 1 that broadcast, and any output or none."""
    extents = {letter: draw(st.sampled_from([0, 1, 2, 2, 3, 3, 4, 5])) for letter in "abcdZ"}
    hidden = draw(st.lists(st.integers(1, 3), max_size=2))
    terms, shapes = [], []
    for _ in range(operands):
        letters = draw(st.lists(st.sampled_from("abcdZ"), max_size=4))
        single = draw(st.sampled_from([None] * 15 + list("abcdZ")))
        shape = [1 if letter == single else extents[letter] for letter in letters]
        if draw(st.booleans()):
            at = draw(st.integers(0, len(letters)))
            letters.insert(at, "...")
            own = hidden[draw(st.integers(0, len(hidden))) :]
            shape[at:at] = [draw(st.sampled_from([1, extent, extent])) for extent in own]
        terms.append("".join(letters))
        shapes.append(tuple(shape))
    equation = ",".join(terms)
    if draw(st.booleans()):
        output = [letter for letter in extents if letter in equation and draw(st.booleans())]
        equation += "->" + "".join(draw(st.permutations(output + ["..."] * ("..." in equation))))
    return equation, shapes


@drawn.seeded
@given(st.data(), st.sampled_from([1, 2, 2, 2]).flatmap(equations), st.sampled_from(drawn.DTYPES))
def test_equals_numpy(data, problem, dtype):
    equation, shapes = problem
    operands = [data.draw(drawn.arrays(shape, dtype)) for shape in shapes]
    expected = exactly(lambda *arrays: np.einsum(equation, *arrays)[()], *operands)
    assert_same(batchmm.einsum(equation, *operands), expected)
    out = data.draw(drawn.arrays(expected.shape, dtype, writable=True))
    assert batchmm.einsum(equation, *operands, out=out) is out
    assert (out == expected).all()


@drawn.seeded
@given(st.data(), st.integers(3, 4).flatmap(equations))
def test_longer_equations_equal_numpy(data, problem):
    equation, shapes = problem
    dtypes = st.sampled_from([np.int8, np.int32, np.uint8])
    operands = [data.draw(drawn.arrays(shape, data.draw(dtypes))) for shape in shapes]
    assert_same(
        batchmm.einsum(equation, *operands),
        exactly(functools.partial(np.einsum, equation), *operands),
    )


def test_gives_the_bits_of_the_matmul_that_it_spells():
    q, k = np.random.default_rng(0).standard_normal((2, 3, 50, 4, 70), np.float32)
    expected = batchmm.matmul(q.transpose(0, 2, 1, 3), k.transpose(0, 2, 3, 1))
    assert_same(batchmm.einsum("bqhd, bkhd -> bhqk", q, k), expected)
    assert_same(batchmm.einsum("bqhd,bkhd->khbq", q, k), expected.transpose(3, 1, 0, 2))


def test_runs_on_an_ascend_target():
    a, b = whole((3, 20, 4, 30), np.float16), whole((3, 10, 4, 30), np.float16, 1)
    for equation in ["bqhd,bkhd->bhqk", "bqhd,bkhd->kq"]:
        assert_same(batchmm.einsum(equation, a, b, target="950pr"), np.einsum(equation, a, b))


def test_tensordot_refuses_more_axes_than_letters():
    with pytest.raises(ValueError, match="52 axes in all, not 54"):
        batchmm.tensordot(np.ones([1] * 27), np.ones([1] * 27))


def test_tensordot_equals_numpy():
    a, b = whole((2, 3, 4)), whole((3, 4, 2), seed=1)
    for axes in [0, 2, np.int64(2), (0, -1), np.array([0, 2]), ([2, 0], [1, 2])]:
        assert_same(batchmm.tensordot(a, b, axes), np.tensordot(a, b, axes))
    for axes in [1, 4, ([1], [0, 1]), ([1, 1], [0, 0])]:
        with pytest.raises(ValueError, match=r"of \(2, 3, 4\) and \(3, 4, 2\)"):
            batchmm.tensordot(a, b, axes)


def test_is_a_backend_for_opt_einsum(monkeypatch):
    calls = []
    product = batchmm._products.product
    monkeypatch.setattr(batchmm._products, "product", lambda *all: calls.append(1) or product(*all))
    operands = [whole(shape) for shape in [(4, 5), (5, 6), (6, 7), (7, 4)]]
    result = opt_einsum.contract("ij,jk,kl,lm->mi", *operands, backend="batchmm")
    assert_same(result, np.einsum("ij,jk,kl,lm->mi", *operands))
    assert len(calls) == 3


@pytest.mark.parametrize(
    ("equation", "shapes", "text"),
    [
        ("ij,jk", [(2, 3), (4, 5)], "on 2x3 and 4x5: index 'j' has extents 3 and 4"),
        ("ij,jk", [(2, 3)], "names 2 operands, but has 1"),
        ("iβ,jk", [(2, 3), (4, 5)], "only the letters"),
        ("i\ud800,jk", [(2, 3), (4, 5)], "not valid Unicode"),
        ("ij,jk,kl", [(2, 3), (4, 5), (5, 6)], r"\(2, 3\), \(4, 5\), \(5, 6\)"),
        ("", [], "names 1 operands, but has 0"),
    ],
)
def test_errors_name_the_cause(equation, shapes, text):
    with pytest.raises(ValueError, match=text):
        batchmm.einsum(equation, *map(np.ones, shapes))


@pytest.mark.parametrize("dtype", [np.int8, np.bool_])
@pytest.mark.parametrize("equation", ["ij->i", "ij,jk->i", "ij,jk,kl->i"])
def test_integers_are_multiplied_in_the_results_dtype(dtype, equation):
    operands = [whole((9, 9), dtype, seed) for seed in range(equation.count(",") + 1)]
    expected = np.einsum(equation, *operands, out=np.empty(9, np.int64))
    assert_same(batchmm.einsum(equation, *operands, out=np.empty(9, np.int64)), expected)
    assert_same(batchmm.einsum(equation, *operands, out_dtype=np.int64), expected)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("equation", ["ij,jk->i", "ij,jk->ijk", "ij,jk,kl->i"])
def test_a_matrix_does_not_reshape_the_result(equation):
    operands = [np.matrix(whole((3, 3)))] * (equation.count(",") + 1)
    expected = np.einsum(equation, *operands)
    assert_same(batchmm.einsum(equation, *operands, optimize=True), expected)


def test_a_promoted_operand_still_gives_its_kind_of_array():
    a, b = whole((3, 3)), whole((3, 3), np.float64)
    result = batchmm.einsum("ij,jk,kl", array_api_strict.asarray(a), b, b)
    assert result.__array_namespace__() is array_api_strict
    assert_same(np.from_dlpack(result), a @ b @ b)
