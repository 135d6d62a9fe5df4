"""Files from the model hub, downloaded once."""

import os
from collections.abc import Sequence

from noworse.errors import InputError
from noworse.records.progress import Watcher


def hub_files(
    repository: str,
    names: Sequence[str],
    watcher: Watcher,
    *,
    revision: str | None = None,
    size: str = "",
) -> list[str]:
    # The client reports usage unless it is told not to before it loads.
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(repository, name, revision=revision) for name in names]
        if not all(isinstance(path, str) for path in paths):
            watcher.say(f"Downloading {repository} ({size}once) from the model hub.")
            paths = [hf_hub_download(repository, name, revision=revision) for name in names]
    except Exception as error:  # the client passes on whatever its transport raises
        raise InputError(
            f"{repository} could not be downloaded ({type(error).__name__}). Check its name and "
            "the connection to huggingface.co, or set HF_ENDPOINT to a mirror."
        ) from None
    return [str(path) for path in paths]
