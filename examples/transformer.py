"""Runs a Hugging Face sentiment model with and without batchmm.

pip install transformers
python examples/transformer.py
"""

import argparse
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import batchmm.torch

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTENCES = [
    "A warm, funny and quietly devastating film.",
    "Two hours of my life that I will never get back.",
    "The cast does what it can with a script that goes nowhere.",
    "I went in expecting nothing, and came out grinning from ear to ear.",
    "It is neither as clever nor as moving as it believes itself to be.",
    "Every frame could hang in a gallery, and the score is just as fine.",
    "Dull.",
    "The first hour drags, but the ending earns every minute of the wait.",
]
# Fused attention, the default, calls none of the operators that batchmm takes over.
SETTINGS: dict[str, tuple[str | None, Callable[[], AbstractContextManager[None]]]] = {
    "PyTorch, default attention": (None, batchmm.torch.disable),
    "PyTorch, eager attention": ("eager", batchmm.torch.disable),
    "enable(), eager attention": ("eager", batchmm.torch.enable),
    "enable(linear=True), eager attention": ("eager", lambda: batchmm.torch.enable(linear=True)),
}


def load(name: str, attention: str | None, dtype: str) -> Any:
    model = AutoModelForSequenceClassification.from_pretrained(
        name, attn_implementation=attention, dtype=getattr(torch, dtype)
    )
    # Weights mapped from a file may be unaligned, as this model's are, which batchmm cannot read.
    for parameter in model.parameters():
        parameter.data = parameter.data.clone()
    return model


def best_seconds(model: Any, batch: Any, repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        model(**batch)
        times.append(time.perf_counter() - start)
    return min(times)


def one_by_one(model: Any, batch: Any) -> torch.Tensor:
    """Return the logits of each sentence alone, with the padding that it has in the batch."""
    rows = range(len(batch["input_ids"]))
    return torch.cat([model(**{k: v[i : i + 1] for k, v in batch.items()}).logits for i in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default=MODEL, help="a classifier's name or folder")
    parser.add_argument("--dtype", default="float32", choices=["float32", "bfloat16"])
    parser.add_argument("--tokens", type=int, default=64, help="the padded length of a sentence")
    parser.add_argument("--repeats", type=int, default=10, help="the best of these runs counts")
    options = parser.parse_args()

    batch = AutoTokenizer.from_pretrained(options.model)(
        SENTENCES,
        padding="max_length",
        truncation=True,
        max_length=options.tokens,
        return_tensors="pt",
    )
    models = {each: load(options.model, each, options.dtype) for each in (None, "eager")}
    print(f"{len(SENTENCES)} sentences of {options.tokens} tokens, {options.dtype}, ", end="")
    print(f"{torch.get_num_threads()} threads")
    print(f"{'Setting':36} |     Time | Predictions | Logits of a sentence alone")
    with torch.inference_mode():
        stock = models[None](**batch).logits.argmax(-1)
        for name, (attention, routing) in SETTINGS.items():
            model = models[attention]
            with routing():
                logits = model(**batch).logits
                milliseconds = 1000 * best_seconds(model, batch, options.repeats)
                change = (one_by_one(model, batch) - logits).abs().max().item()
            predictions = "same" if torch.equal(logits.argmax(-1), stock) else "different"
            alone = f"differ by up to {change:.1e}" if change else "same bits"
            print(f"{name:36} | {milliseconds:5.0f} ms | {predictions:11} | {alone}")


if __name__ == "__main__":
    main()
