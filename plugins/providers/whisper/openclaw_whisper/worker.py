"""The worker process: a script that imports faster-whisper and nothing of ours.

Each line is JSON. In: an order. Out: `{"text": ...}` or `{"error": ..., "public": ...}`.
"""

import json
import os
import queue
import sys
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Samples = NDArray[np.float32]

RATE = 16_000
PIECE = 120 * RATE
"""A recording is decoded, heard and saved in pieces, so its length costs no memory."""
PAUSE, SEARCHED = RATE // 5, 10 * RATE


class BadRecording(Exception):
    pass


@lru_cache(maxsize=1)
def load(folder: str) -> Any:
    from faster_whisper import WhisperModel  # type: ignore[import-untyped]

    return WhisperModel(folder, device="cpu", compute_type="int8")


def sound_of(path: str) -> Iterator["Samples"]:
    import av

    try:
        # No protocol is allowed, or a playlist could name other files and addresses.
        with (
            Path(path).open("rb") as file,
            av.open(
                file, "r", options={"protocol_whitelist": "none"}, metadata_errors="ignore"
            ) as tracks,
        ):
            if not tracks.streams.audio:
                raise BadRecording("it has no sound. Send a picture of what matters, or write it")
            resampler = av.AudioResampler("flt", "mono", RATE)
            for frame in tracks.decode(audio=0):
                yield from (
                    made.to_ndarray().ravel().astype("f4") for made in resampler.resample(frame)
                )
    except av.FFmpegError:
        raise BadRecording("its sound is damaged. Save it as MP3 or Ogg, and send that") from None


def pieces_of(path: str) -> Iterator["Samples"]:
    """Each ends at the quietest moment near its end, so that no word is cut in two."""
    import numpy as np

    held, length = [], 0
    for samples in sound_of(path):
        held.append(samples)
        if (length := length + len(samples)) >= PIECE:
            whole = np.concatenate(held)
            loudness = np.abs(whole[-SEARCHED:]).reshape(-1, PAUSE).sum(axis=1)
            cut = length - SEARCHED + int(loudness.argmin()) * PAUSE + PAUSE // 2
            yield whole[:cut]
            held, length = [whole[cut:]], length - cut
    if held:
        yield np.concatenate(held)


def transcribe(order: dict[str, Any]) -> str:
    progress = Path(order["progress"])
    try:
        heard: list[str] = json.loads(progress.read_bytes())
    except (FileNotFoundError, ValueError):
        heard = []
    for number, piece in enumerate(pieces_of(order["file"])):
        if number < len(heard):
            continue
        segments, _ = load(order["model"]).transcribe(
            piece,
            language=order["language"],
            hotwords=order["prompt"],
            vad_filter=True,  # it would invent words for silence
            condition_on_previous_text=False,  # or one mistake repeats to the end
        )
        heard.append("\n".join(segment.text.strip() for segment in segments))
        (draft := progress.with_suffix(".part")).write_text(json.dumps(heard), "ascii")
        draft.replace(progress)
    progress.unlink(missing_ok=True)
    return "\n".join(filter(None, heard))


def answer(order: dict[str, Any]) -> dict[str, str]:
    try:
        return {"text": transcribe(order)}
    except BadRecording as error:
        return {"error": str(error), "public": str(error)}
    except Exception as error:
        cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        remedy = "Check tools.media.audio.language, or remove the model and pull it again"
        return {"error": f"it failed ({cause}). {remedy}"}


def read_orders(orders: "queue.Queue[bytes]") -> None:
    """The pipe closes when the parent ends, however that came about."""
    for line in sys.stdin.buffer:
        orders.put(line)
    os._exit(0)


def main() -> None:
    os.umask(0o077)
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # libraries print
    orders = queue.Queue[bytes]()
    threading.Thread(target=read_orders, args=[orders], daemon=True).start()
    while True:
        print(f"\n{json.dumps(answer(json.loads(orders.get())))}", file=answers, flush=True)


if __name__ == "__main__":
    main()
