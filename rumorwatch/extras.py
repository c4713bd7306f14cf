"""What a plain install leaves out, and how to say so."""

from collections.abc import Iterator
from contextlib import contextmanager

from rumorwatch.core.errors import UserError

EXTRA_OF_MODULE = {"confluent_kafka": "fast"} | dict.fromkeys(
    ("gensim", "onnx", "sklearn", "torch", "transformers"), "train"
)


@contextmanager
def explaining_missing_extras() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        module = (error.name or "").partition(".")[0]
        if not (extra := EXTRA_OF_MODULE.get(module)):
            raise
        raise UserError(
            f"this needs {module}, which comes with the extra `{extra}`, rumorwatch[{extra}]; "
            f"in rumorwatch's checkout, run `scripts/setup` or `pip install '.[{extra}]'`"
        ) from None
