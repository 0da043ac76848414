"""Products of files that NumPy wrote, compared with NumPy's."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
from arrays import from_bf16, integers, to_bf16
from numpy.testing import assert_array_equal


@pytest.mark.parametrize("dtype", ["<f2", ">f2", "<f4", ">f4", "<f8", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_every_type_byte_order_and_axis_order(multiply, dtype, order):
    a = np.asarray(integers(2, 1, 900, 19, dtype=dtype), order=order)
    b = np.asarray(integers(3, 19, 5, dtype=dtype), order=order)
    c = multiply(a, b)
    assert c.dtype == np.dtype(dtype).newbyteorder("=")
    assert_array_equal(c, a.astype("f8") @ b)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_format_version(batchmm, version):
    a = integers(4, 4)
    with open("a.npy", "wb") as file:
        np.lib.format.write_array(file, a, version)
    batchmm.succeed("run a.npy a.npy -o c.npy --repeat 0")
    assert_array_equal(np.load("c.npy"), a @ a)


def test_bf16_is_read_and_written_as_ml_dtypes_does(multiply):
    a, b = integers(2, 5, 7), integers(7, 3)
    assert_array_equal(from_bf16(multiply(to_bf16(a), to_bf16(b))), a @ b)
    assert b"'descr': '<V2'" in Path("c.npy").read_bytes()
    assert_array_equal(multiply(to_bf16(a), to_bf16(b), "--out-dtype f32"), a @ b)


def test_conversion_rounds_once(multiply):
    a = np.random.default_rng(0).normal(size=(40000, 1))
    a[0] = 1 + 2**-11 + 2**-40  # By way of f32 this would tie, and round down.
    assert_array_equal(multiply(a, np.ones((1, 1), "f4"), "--dtype f16"), a.astype("f2"))


@pytest.mark.parametrize("order", "CF")
def test_a_transposed_file_holds_the_stored_form(multiply, order):
    a, b = np.asarray(integers(2, 7, 5), order=order), np.asarray(integers(3, 7), order=order)
    assert_array_equal(multiply(a, b, "--trans-a --trans-b"), a.swapaxes(1, 2) @ b.T)


def test_epilogue(multiply):
    a, b, d, e = integers(2, 5, 7), integers(7, 3), integers(5, 1), integers(3)
    assert_array_equal(multiply(a, b, "--addend d.npy", d=d), a @ b + d)
    c = multiply(a, b, "--alpha -2 --beta 0.5 --addend d.npy --bias-file e.npy --sum-batch", e=e)
    assert_array_equal(c, -2 * (a @ b).sum(0) + 0.5 * d + e)
    assert_array_equal(multiply(a, b, "--addend d.npy --beta 0", d=d * np.nan), a @ b)


def test_an_f32_bias_keeps_its_precision_beside_16_bit_inputs(multiply):
    zero, bias = np.zeros((1, 1), "f2"), np.array([1 + 2**-20], "f4")
    assert multiply(zero, zero, "--bias-file e.npy --out-dtype f32", e=bias) == bias


def test_a_random_bias_is_one_row(multiply):
    c = multiply(np.zeros((2, 3, 4)), np.zeros((4, 5)), "--bias")
    assert len(np.unique(c)) == 5
    assert (c == c[0, 0]).all()


@pytest.mark.parametrize("a, b", [((0, 3, 4), (4, 5)), ((3, 0), (0, 5)), ((3, 4), (4, 0))])
def test_empty_extents(multiply, a, b):
    assert_array_equal(multiply(np.ones(a), np.ones(b)), np.ones(a) @ np.ones(b))


@pytest.mark.parametrize("dtype", ["f32", "f64", "bf16", "f16"])
@pytest.mark.parametrize("k", [1, 3, 300])
def test_results_from_arbitrary_bits_pass_the_check(batchmm, dtype, k):
    """Arbitrary bits hold NaN and subnormals, and their products overflow and underflow."""
    code = {"f32": "f4", "f64": "f8", "bf16": "V2", "f16": "f2"}[dtype]
    random = np.random.default_rng(k)
    for name, shape in {"a": (100, k), "b": (k, 100), "d": (100, 100), "e": (100,)}.items():
        data = random.bytes(np.prod(shape) * np.dtype(code).itemsize)
        np.save(name, np.frombuffer(data, code).reshape(shape))
    for epilogue in ["", "--alpha 1e-20 --beta -3e7 --addend d.npy --bias-file e.npy"]:
        (record,) = batchmm.records(f"run a.npy b.npy --repeat 0 {epilogue}")
        assert (record["check"], record["checked"]) == ("passed", 10000)


def test_an_operand_may_come_from_a_pipe(batchmm):
    np.save("a", integers(200, 200))
    data = Path("a.npy").read_bytes()
    batchmm.succeed("run /dev/stdin a.npy -o c.npy --repeat 0", input=data)
    assert_array_equal(np.load("c.npy"), integers(200, 200) @ integers(200, 200))
    batchmm.refuse("run /dev/stdin a.npy", "A (/dev/stdin)", "truncated", input=data[:-1])


def test_the_seed_alone_decides_random_data(batchmm):
    def product(options):
        batchmm.succeed(f"run 4x9x70 70x33 -o c.npy --repeat 0 {options}")
        return Path("c.npy").read_bytes()

    assert product("") == product("--strategy base --threads 1") != product("--seed 1")


def test_run_reports_consistent_numbers(batchmm):
    (record,) = batchmm.records("run 4x10x20 20x30 --dtype f64 --repeat 3 --strategy base")
    expected = {"a": "4x10x20", "c": "4x10x30", "dtype": "f64", "strategy": "base"}
    assert record.items() >= {**expected, "warm_runs": 3, "checked": 1200}.items()
    assert record["gflops"] * record["time_us"] == pytest.approx(2 * 1200 * 20 / 1e3, 0.01)
    assert record["gb_per_s"] * record["time_us"] == pytest.approx(8 * 2600 / 1e3, 0.01)
    assert 0 < record["max_error_ratio"] < 1


def test_run_says_how_it_timed(batchmm):
    assert "(one cold run)" in batchmm.succeed("run 2x2 2x2 --repeat 0")
    assert "(median of 5 warm runs)" in batchmm.succeed("run 2x2 2x2 --repeat 5")
    assert "(median of 10 warm runs)" in batchmm.succeed("run 2x2 2x2 --repeat 010 --seed 09")


def test_plan_needs_no_data(batchmm):
    with open("a.npy", "wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": (10**6, 10**4, 10**3)}
        np.lib.format.write_array_header_1_0(file, header)
    (record,) = batchmm.records("plan a.npy 1000x5")
    assert (record["a"], record["dtype"]) == ("1000000x10000x1000", "f16")
    assert record["strategy"] in batchmm.succeed("plan a.npy 1000x5")


def test_info_version_and_help(batchmm):
    (info,) = batchmm.records("info")
    assert info["threads"] >= 1
    assert info["isa"] in batchmm.succeed("info")
    assert batchmm.succeed("--version") == f"batchmm {info['version']}\n"
    for command in ["", "run", "plan"]:
        assert "Examples:" in batchmm.succeed(f"{command} --help")


def test_demo(batchmm):
    script = Path(__file__).parents[2] / "examples" / "demo.sh"
    output = subprocess.check_output([script, batchmm.path, "a folder"], text=True)
    a, b, c = (np.load(f"a folder/{name}.npy") for name in "abc")
    np.testing.assert_allclose(c, a.astype("f8") @ b, atol=1e-3)
    assert "k_zero" in output and "bottleneck" in output and "[PASS]" in output
