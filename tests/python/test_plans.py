"""Plans, profiles and tunings as Python objects."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import batchmm


def test_shapes_and_arrays_give_the_same_plan():
    q, k = np.empty((2, 64, 197, 64), np.float16)
    from_arrays = batchmm.plan(q, k.swapaxes(1, 2), target="950pr")
    from_shapes = batchmm.plan(
        (64, 197, 64), (64, 64, 197), dtype="f16", trans_b=True, target="950pr"
    )
    assert from_arrays.fields == from_shapes.fields
    assert (from_arrays.strategy, from_arrays.trans_b, from_arrays.k_splits) == (
        "asw_basic",
        1,
        None,
    )


def test_a_list_is_a_shape_and_any_truth_value_a_flag():
    given = batchmm.plan([64, 256], [np.int64(256), 900], trans_a=1, trans_b=np.True_, hf32=0)
    assert str(given) == str(batchmm.plan((64, 256), (256, 900), trans_a=True, trans_b=True))


def test_a_cpu_plan_prints_and_has_no_picture():
    plan = batchmm.plan((4096, 3, 3), np.ones(3, int), strategy="base")
    assert (plan.target, plan.dtype, plan.b) == ("cpu", "i64", "3x1")
    assert "strategy   base (forced)" in str(plan) == repr(plan)
    assert "<svg" not in plan._repr_html_() and "strategy" in dir(plan)
    with pytest.raises(AttributeError, match="no field 'tiling_key'"):
        _ = plan.tiling_key
    with pytest.raises(ValueError, match="only an Ascend target"):
        plan.profile()


def test_a_profile_is_predicted_and_draws_itself():
    options = {"dtype": "bf16", "bias": True, "tiling": {"base_n": 128}, "strategy": "a_full_load"}
    profile = batchmm.profile((64, 256), (256, 9000), **options)
    assert profile.kernel_us > profile.mte2_us > 0
    assert (profile.times, profile.base_n, profile.bias) == ("predicted", 128, 1)
    assert "| predicted " in str(profile)
    assert json.loads(profile.trace())["traceEvents"]
    assert profile.svg() in profile._repr_html_() and ElementTree.fromstring(
        profile.svg()
    ).tag.endswith("svg")


def test_a_chips_name_stays_text_in_a_notebook():
    chip = {"base": "950pr", "name": "<b>half</b>", "cube_cores": 16, "vector_cores": 32}
    plan = batchmm.plan((2800, 1024), (1024, 2300), dtype=np.float16, target=chip)
    assert plan.cores == 16
    assert "<b>" not in plan._repr_html_() and "<svg" in plan._repr_html_()


def test_tuning_gives_a_plan():
    plan = batchmm.plan((2048, 256), (256, 2038), dtype="f16", target="950pr")
    tuning = plan.tune()
    assert tuning.gain == plan.profile().kernel_us / tuning.best.profile().kernel_us > 1
    assert "CANN's plan" in str(tuning)


@pytest.mark.parametrize(
    ("arguments", "options", "error", "text"),
    [
        (((2, 3), (4, 5)), {}, ValueError, "A is 2x3 and B is 4x5"),
        (((2, 3), (3, 5)), {"dtype": complex}, TypeError, "complex128"),
        ((np.ones((2, 3)), np.ones((3, 5), "f4")), {}, TypeError, "give dtype"),
        (((2, 3), (3, 5)), {"target": "950pr", "tiling": {"base_m": 7}}, ValueError, "base_m is 7"),
        (((2, 3), (3, 5)), {"target": "950pr", "tiling": {"base_m": []}}, TypeError, "base_m"),
    ],
)
def test_errors_name_the_cause(arguments, options, error, text):
    with pytest.raises(error, match=text):
        batchmm.plan(*arguments, **options)


def test_info():
    assert batchmm.info()["version"] == batchmm.__version__


def test_the_manuals_examples_run(capsys):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert "strategy " in capsys.readouterr().out
