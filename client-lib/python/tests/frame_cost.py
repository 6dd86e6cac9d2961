"""Prints the time of each call of a frame, in free-running bursts so that no call sleeps."""

import statistics
import time
from typing import Any, Callable

import numpy

import framepace

BURST_COUNT, BURST_LENGTH = 60, 8
samples: dict[str, list[int]] = {}


def time_call(title: str, call: Callable[..., Any], *arguments: Any) -> Any:
    begin_ns = time.perf_counter_ns()
    result = call(*arguments)
    samples.setdefault(title, []).append(time.perf_counter_ns() - begin_ns)
    return result


def run_burst(plane: framepace.Plane) -> None:
    frames = []
    for _ in range(BURST_LENGTH):
        frames.append(time_call("wait for ORIGIN", plane.wait))
        buffer = time_call("acquire", plane.acquire)
        time_call("numpy.asarray", numpy.asarray, buffer)
        time_call("present", plane.present, frames[-1], buffer)
    plane.statistics(frames[-1])
    for frame in frames:
        time_call("statistics", plane.statistics, frame)


with framepace.Display() as display, \
        framepace.Plane(display, "cost", buffers=BURST_LENGTH + 1) as plane:
    plane.set_phase(framepace.Phase.FREE_RUN)
    for _ in range(BURST_COUNT):
        run_burst(plane)
medians = {title: statistics.median(times) / 1000 for title, times in samples.items()}
print("A frame from Python (1920x1080, "
      f"median of {BURST_COUNT * BURST_LENGTH} calls that do not sleep)")
for title, microseconds in [*medians.items(), ("all", sum(medians.values()))]:
    print(f"  {title:16}{microseconds:6.1f} us")
