#!/usr/bin/python3
"""Flashes a Gabor patch for exact numbers of refreshes, and writes each true onset as CSV.

Onset and offset are both queued ahead, so a pause in Python cannot lengthen a flash. A trial that
the display did not show as planned has 0 in the column `exact`, and the exit status is then 1.
"""

import argparse
import csv
import sys

import numpy
import numpy.typing

import framepace

GREY = 128
PATCH_SIZE = 256


def make_gabor_patch(side: int, degrees: float) -> numpy.typing.NDArray[numpy.uint8]:
    x, y = numpy.meshgrid(numpy.linspace(-1, 1, side), numpy.linspace(-1, 1, side))
    position = x * numpy.cos(numpy.radians(degrees)) + y * numpy.sin(numpy.radians(degrees))
    wave = numpy.sin(position * 6 * numpy.pi) * numpy.exp(-(x**2 + y**2) / 0.15)
    return numpy.array(GREY + 127 * wave, dtype=numpy.uint8)


def draw_buffer(plane: framepace.Plane, degrees: float | None) -> framepace.Buffer:
    buffer = plane.acquire()
    pixels = numpy.asarray(buffer)
    pixels[:] = GREY
    if degrees is not None:
        side = min(PATCH_SIZE, buffer.width, buffer.height)
        top, left = (buffer.height - side) // 2, (buffer.width - side) // 2
        patch = make_gabor_patch(side, degrees)
        pixels[top:top + side, left:left + side] = patch[..., numpy.newaxis]
    return buffer


def present_at_refresh(plane: framepace.Plane, buffer: framepace.Buffer,
                       refresh: int) -> framepace.Frame:
    frame = plane.begin_timed_frame(refresh=refresh)
    plane.present(frame, buffer)
    return frame


def run_trials(plane: framepace.Plane, lengths: list[int], gap: int) -> bool:
    log = csv.writer(sys.stdout, lineterminator="\n")
    log.writerow(["trial", "planned_refreshes", "shown_refreshes", "onset_refresh", "onset_ns",
                  "offset_ns", "time_source", "exact"])
    plane.statistics(present_at_refresh(plane, draw_buffer(plane, None), 0))
    all_exact = True
    for trial, length in enumerate(lengths, 1):
        stimulus, blank = draw_buffer(plane, 45 * trial), draw_buffer(plane, None)
        start = plane.wait(framepace.Event.VBLANK).refresh + gap
        frames = (present_at_refresh(plane, stimulus, start),
                  present_at_refresh(plane, blank, start + length))
        onset, offset = (plane.statistics(frame) for frame in frames)
        exact = onset.result == offset.result == framepace.Result.SHOWN
        shown = offset.flip_refresh - onset.flip_refresh if onset.flip_ns and offset.flip_ns else 0
        log.writerow([trial, length, shown, onset.flip_refresh, onset.flip_ns, offset.flip_ns,
                      onset.time_source.name.lower(), int(exact)])
        sys.stdout.flush()
        all_exact &= exact
    return all_exact


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lengths", nargs="*", type=int, default=[1, 2, 3, 6, 12],
                        metavar="REFRESHES", help="the length of each flash")
    parser.add_argument("--gap", type=int, default=30, help="refreshes before each flash")
    arguments = parser.parse_args()
    if min(arguments.gap, *arguments.lengths) < 1:
        parser.error("the lengths and the gap must each be at least 1")
    # Fail rather than use an estimated timestamp or a composited buffer.
    flags = framepace.PlaneFlag.STRICT_TIME | framepace.PlaneFlag.DIRECT_ONLY
    try:
        with framepace.Display() as display, \
                framepace.Plane(display, "flashes", flags=flags) as plane:
            return 0 if run_trials(plane, arguments.lengths, arguments.gap) else 1
    except framepace.Error as error:
        print(f"flashes: {error.strerror}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
