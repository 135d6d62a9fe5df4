"""The sentence encoder behind `local`."""

import os
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from noworse.records.progress import Watcher
from noworse.targets.hub import hub_files

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# The quantized file is smaller, but its output changes with the other texts in a batch.
_FILES = ("tokenizer.json", "onnx/model.onnx")
MOST_TOKENS = 256
_TOKENS_A_BATCH = 1024
_MOST_REMEMBERED = 50_000

Vectors = NDArray[np.float32]


def load_encoder(watcher: Watcher) -> "Encoder":
    # ONNX Runtime reports usage unless it is told not to before it loads.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    return _shared_encoder(
        *hub_files(REPOSITORY, _FILES, watcher, revision=REVISION, size="90 MB, ")
    )


@cache
def _shared_encoder(tokenizer: str, model: str) -> "Encoder":
    return Encoder(tokenizer, model)


class Encoder:
    """Remembers recent texts, since the arms of a run ask for the same ones."""

    def __init__(self, tokenizer: str, model: str) -> None:
        import onnxruntime
        import tokenizers

        spec = tokenizers.Tokenizer.from_file(tokenizer)
        spec.padding = None
        spec.truncation = tokenizers.Truncation(max_length=MOST_TOKENS)
        self._tokenizer = spec.compile()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            model, options, providers=["CPUExecutionProvider"]
        )
        self._known: dict[str, Vectors] = {}
        self._lock = Lock()

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each text."""
        with self._lock:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            tokens = {
                text: self._tokenizer.encode(text).ids for text in set(texts) - self._known.keys()
            }
            # Batches of one length need no padding, which would be wasted work.
            by_length = sorted(tokens, key=lambda text: len(tokens[text]))
            for length, group in groupby(by_length, key=lambda text: len(tokens[text])):
                alike, step = list(group), _TOKENS_A_BATCH // length
                for start in range(0, len(alike), step):
                    batch = alike[start : start + step]
                    self._known.update(
                        zip(batch, self._run([tokens[t] for t in batch]), strict=True)
                    )
            return np.stack([self._known[text] for text in texts])

    def _run(self, token_ids: Sequence[Sequence[int]]) -> Vectors:
        ids = np.array(token_ids, dtype=np.int64)
        feed = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return unit(self._session.run(None, feed)[0].mean(axis=1))


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled
