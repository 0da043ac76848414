"""matmul against numpy.matmul, and PyTorch's three batched forms."""

import drawn
import ml_dtypes
import numpy as np
import pytest
from drawn import assert_same, exactly, whole
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import batchmm

SHAPES = npst.mutually_broadcastable_shapes(
    signature=np.matmul.signature, min_side=0, max_side=9, max_dims=3
)


@drawn.seeded
@given(st.data(), SHAPES, st.sampled_from(drawn.DTYPES))
def test_equals_numpy(data, shapes, dtype):
    a, b = (data.draw(drawn.arrays(shape, dtype)) for shape in shapes.input_shapes)
    expected = exactly(np.matmul, a, b)
    assert_same(batchmm.matmul(a, b), expected)
    out = data.draw(drawn.arrays(shapes.result_shape, dtype, writable=True))
    assert batchmm.matmul(a, b, out=out) is out
    assert (out == expected).all()


@pytest.mark.parametrize("dtype", drawn.INTEGERS)
def test_large_integer_products_equal_numpy(dtype):
    a, b = whole((3, 70, 90), dtype), whole((90, 1100), dtype, 1)
    assert_same(batchmm.matmul(a, b), a @ b)
    assert_same(batchmm.matmul(a, np.asfortranarray(b)), a @ b)


@pytest.mark.parametrize("first", drawn.DTYPES)
@pytest.mark.parametrize("second", drawn.DTYPES)
def test_promotes_as_numpy(first, second):
    a, b = whole((2, 3, 4), np.float32).astype(int).astype(first), np.eye(4, 5).astype(second)
    try:
        dtype = np.result_type(a, b)
    except TypeError:
        with pytest.raises(TypeError, match="(?i)bfloat16"):
            batchmm.matmul(a, b)
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            assert_same(batchmm.matmul(a, b), exactly(np.matmul, a.astype(dtype), b.astype(dtype)))


def test_many_true_products_stay_true():
    assert batchmm.matmul(np.ones(256, bool), np.ones(256, bool)) == np.True_


def test_bits_depend_on_neither_batch_nor_layout_nor_threads():
    a, b = np.random.default_rng(0).standard_normal((2, 6, 300, 300), np.float32)
    whole_batch = batchmm.matmul(a, b)
    assert_same(batchmm.matmul(a[2, 7], np.asfortranarray(b[2])), whole_batch[2, 7])
    assert_same(batchmm.matmul(a, b, strategy="base"), whole_batch)
    batchmm.set_num_threads(3)
    assert batchmm.get_num_threads() == 3
    assert_same(batchmm.matmul(a, b), whole_batch)
    batchmm.set_num_threads(0)


@pytest.mark.parametrize("half", [np.float16, ml_dtypes.bfloat16])
def test_sixteen_bits_sum_in_float32_and_round_once(half):
    a, b = np.ones((2, 4097), half), np.ones((4097, 3), half)
    assert_same(batchmm.matmul(a, b, out_dtype=np.float32), np.full((2, 3), 4097, np.float32))
    assert (batchmm.matmul(a, b, out_dtype="f64") == 4097).all()
    assert (batchmm.matmul(a, b, out=np.empty((2, 3))) == 4097).all()
    assert_same(batchmm.matmul(a, b, bias=np.full(3, -4096, np.float32)), np.ones((2, 3), half))


def test_bias_goes_with_vectors_batches_and_other_dtypes():
    a, b, bias = whole((2, 3, 4)), whole((4, 5), seed=1), whole((2, 1, 5), seed=2)
    assert_same(batchmm.matmul(a, b, bias=bias), a @ b + bias)
    assert_same(batchmm.matmul(a[0, 0], b, bias=bias[0, 0]), a[0, 0] @ b + bias[0, 0])
    assert_same(batchmm.matmul(a, b, bias=[1.0] * 5), a @ b + np.ones(5))


def test_out_follows_numpys_rules():
    a, b = whole((3, 4)), whole((4, 4), seed=1)
    for out in [np.empty((3, 4)), np.empty((2, 3, 4), np.float32), np.empty((3, 4), complex)]:
        assert batchmm.matmul(a, b, out=(out,)) is out
        assert (out == a @ b).all()
    expected = a @ b
    assert_same(batchmm.matmul(a, b, out=a), expected)
    assert batchmm.matmul(b[0], b[0], out=np.empty((), np.float32)).shape == ()


@pytest.mark.parametrize(
    ("out", "error", "text"),
    [
        (
            np.zeros((3, 5), np.float32),
            ValueError,
            r"out has shape \(3, 5\), but the result has shape \(3, 1\)",
        ),
        (np.zeros(3, np.float32), ValueError, r"out has shape \(3,\)"),
        (np.zeros((3, 1), int), TypeError, "cannot cast the result from float32 to int64"),
        (np.broadcast_to(np.float32(0), (3, 1)), ValueError, "read-only"),
        (np.lib.stride_tricks.as_strided(np.zeros(1, "f4"), (3, 1), (0, 0)), ValueError, "C"),
        ([[0], [0], [0]], TypeError, "out must be an array, not list"),
    ],
)
def test_a_bad_out_is_refused_and_left_alone(out, error, text):
    with pytest.raises(error, match=text):
        batchmm.matmul(np.ones((3, 4), "f4"), np.ones((4, 1), "f4"), out=out)
    assert not np.any(out)


@pytest.mark.parametrize(
    ("a", "b"), [((2, 3), (4, 5)), ((3,), (4, 5)), ((2, 2, 3), (3, 3, 4)), ((), (3,)), ((3,), (2,))]
)
def test_shape_errors_show_both_shapes(a, b):
    with pytest.raises(ValueError) as error:
        batchmm.matmul(np.ones(a), np.ones(b))
    assert f"{a} and {b}" in str(error.value)


@pytest.mark.parametrize(
    "dtype", [np.complex64, object, np.longdouble, "U1", "m8[s]", ml_dtypes.float8_e5m2]
)
def test_other_dtypes_are_refused_by_name(dtype):
    operand = np.zeros((2, 2), dtype)
    with pytest.raises(TypeError) as error:
        batchmm.matmul(operand, np.ones((2, 2)))
    assert np.dtype(dtype).name in str(error.value)


def test_targets_and_strategies():
    a, b = whole((40, 20, 30), np.float16), whole((40, 30, 10), np.float16, 1)
    assert_same(batchmm.matmul(a, b, target="950pr", strategy="asw_basic"), a @ b)
    for options, error, text in [
        ({"target": "tpu"}, ValueError, "target 'tpu' is not available"),
        ({"strategy": "to_mul"}, ValueError, "K is 30, not 1"),
        ({"strategy": "fast"}, ValueError, "expected one of k_zero"),
        ({"target": 950}, TypeError, "target must be a str"),
        ({"out_dtype": "f32", "out": np.empty((40, 20, 10))}, TypeError, "out is float64"),
    ]:
        with pytest.raises(error, match=text):
            batchmm.matmul(a, b, **options)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int32])
def test_the_batched_forms(dtype):
    a, b = whole((3, 4, 5), dtype), whole((3, 5, 6), dtype, 1)
    for addend in [whole((4, 6), dtype, 2), whole(6, dtype, 3), whole((), dtype, 4)]:
        assert_same(batchmm.baddbmm(addend, a, b, beta=3, alpha=-2), 3 * addend - 2 * (a @ b))
        assert_same(batchmm.addbmm(addend, a, b, beta=2), 2 * addend + (a @ b).sum(0, dtype))
    assert_same(batchmm.bmm(a, b), a @ b)
    total = whole((3, 4, 6), dtype)
    expected = total + a @ b
    assert_same(batchmm.baddbmm(total, a, b, out=total), expected)


def test_the_batched_forms_rules():
    a = np.ones((2, 3, 3))
    assert (batchmm.baddbmm(np.full(3, np.nan), a, a, beta=0) == 3).all()
    assert (batchmm.addbmm(np.ones(3), a[:0], a[:0]) == 1).all()
    for call, text in [
        (lambda: batchmm.bmm(a, a[0]), r"bmm of shapes \(2, 3, 3\) and \(3, 3\): both need 3 axes"),
        (lambda: batchmm.bmm(a, a[:1]), "the same batch"),
        (lambda: batchmm.addbmm(a, a, a), "addend is 2x3x3, which does not broadcast"),
        (lambda: batchmm.baddbmm(1, a.astype(int), a.astype(int), alpha=0.5), "whole number"),
        (lambda: batchmm.bmm(a, a, out=np.empty((4, 2, 3, 3))), "out has shape"),
    ]:
        with pytest.raises(ValueError, match=text):
            call()
    with pytest.raises(TypeError, match="alpha and beta must be real"):
        batchmm.baddbmm(a, a, a, alpha=1j)
    with pytest.raises(TypeError, match="not None"):
        batchmm.baddbmm(None, a, a)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.bool_])
@pytest.mark.parametrize("wide", [np.int32, np.float32, np.float64])
def test_integers_are_multiplied_in_out_dtype_but_not_in_outs(dtype, wide):
    a, b = whole((3, 40), dtype), whole((40, 5), dtype, 1)
    assert_same(batchmm.matmul(a, b, out_dtype=wide), np.matmul(a, b, dtype=wide))
    ours, numpys = np.empty((2, 3, 5), wide)
    assert_same(batchmm.matmul(a, b, out=ours), np.matmul(a, b, out=numpys))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8])
@pytest.mark.parametrize("number", [1, 0.5])
def test_a_python_number_widens_nothing_of_its_kind(dtype, number):
    a = np.ones((2, 3, 3), dtype)
    expected = np.full(a.shape, 3 + number, float if (dtype, number) == (np.int8, 0.5) else dtype)
    assert_same(batchmm.baddbmm(number, a, a), expected)
