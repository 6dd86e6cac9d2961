"""Python binding for libframepace: frame pacing, presentation and per-frame statistics.

See framepace-python(7). Times are nanoseconds of time.monotonic_ns(); timeouts are seconds.
"""

import mmap
from ctypes import byref, c_int64, c_void_p, sizeof
from typing import Any, Sequence, TypeVar

from . import _types
from ._library import (DaemonGone, Error, Timeout, call_with_timeout, check_result, check_signed,
                       check_unsigned, decode_fourcc, encode_fourcc, encode_name, lib)
from ._types import (ColorSpace, Dmabuf, Event, Format, Frame, FrameFlag, FrameStatistics,
                     ManualSchedule, MissCause, Phase, Placement, PlaneFlag, PlaneInfo, Reason,
                     Rect, Result, Stale, TimeSource, View)

__all__ = [
    "Buffer", "ColorSpace", "DaemonGone", "Display", "Dmabuf", "Error", "Event", "Format", "Frame",
    "FrameFlag", "FrameStatistics", "ImportedBuffer", "Layer", "ManualSchedule", "MissCause",
    "Phase", "Placement", "Plane", "PlaneFlag", "PlaneInfo", "Reason", "Rect", "Result", "Stale",
    "TimeSource", "Timeout", "View", "calculate_schedule", "present",
]

_Rect = tuple[int, int, int, int]
_H = TypeVar("_H", bound="_Handle")
_PRESENT_FENCE, _PRESENT_Z, _PRESENT_PREROTATED, _POLL_RESULT = 1, 2, 4, 1 << 16


def _check_rect(rectangle: _Rect) -> _Rect:
    x, y, width, height = rectangle
    return check_signed(x), check_signed(y), check_unsigned(width), check_unsigned(height)


class _Handle:
    """A libframepace object. close() also closes its children, and is not thread-safe."""

    def __init__(self, address: c_void_p, owner: "_Handle | None") -> None:
        self._address = address.value or 0
        self._owner = owner
        self._owned: dict[int, Any] = {}
        if owner:
            owner._owned[self._address] = self

    @property
    def _handle(self) -> int:
        if not self._address:
            raise ValueError(f"the {type(self).__name__.lower()} is closed")
        return self._address

    def _invalidate(self) -> None:
        for owned in list(self._owned.values()):
            owned._invalidate()
        if self._owner:
            del self._owner._owned[self._address]
        self._address = 0

    def _destroy(self, address: int) -> None:
        raise NotImplementedError

    def close(self) -> None:
        if address := self._address:
            self._invalidate()
            self._destroy(address)

    def __enter__(self: _H) -> _H:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Display(_Handle):
    """A connection to the daemon."""

    def __init__(self, *, bus_address: str | None = None, reconnect_timeout: float = 5) -> None:
        # A reconnect_timeout_ns of 0 selects the library's default, so pass at least 1.
        options = _types.DisplayOptions(sizeof(_types.DisplayOptions), encode_name(bus_address),
                                        int(min(reconnect_timeout, 9e9) * 1e9) or 1)
        address = c_void_p()
        check_result(lib.fpx_display_open(byref(options), byref(address)))
        super().__init__(address, None)

    def _destroy(self, address: int) -> None:
        lib.fpx_display_close(address)


class Plane(_Handle):
    """A layer of one output. Creates `buffers` default buffers, unless it is clock-only."""

    def __init__(self, display: Display, name: str, *, buffers: int = 3,
                 flags: PlaneFlag = PlaneFlag(0), output: str | None = None,
                 rectangle: _Rect = (0, 0, 0, 0), z: int = 0, follow: str | None = None,
                 take_over: str | None = None, when_stale: Stale = Stale.HIDE,
                 exit_delay_ms: int = 0, stall_timeout_ms: int = 0, spin_us: int = 0,
                 group: str | None = None, group_deadline_ms: int = 0) -> None:
        options = _types.PlaneOptions(
            sizeof(_types.PlaneOptions), flags, encode_name(output), _check_rect(rectangle),
            check_signed(z), encode_name(follow), encode_name(take_over), when_stale,
            check_unsigned(exit_delay_ms), check_unsigned(stall_timeout_ms),
            check_unsigned(spin_us), encode_name(group), check_unsigned(group_deadline_ms))
        address = c_void_p()
        check_result(lib.fpx_plane_create(display._handle, encode_name(name), byref(options),
                                          byref(address)))
        super().__init__(address, display)
        try:
            for _ in range(0 if flags & PlaneFlag.CLOCK_ONLY else buffers):
                Buffer(self)
        except BaseException:
            self.close()
            raise

    def _destroy(self, address: int) -> None:
        lib.fpx_plane_destroy(address)

    def info(self) -> PlaneInfo:
        info = PlaneInfo(sizeof(PlaneInfo))
        check_result(lib.fpx_plane_get_info(self._handle, byref(info)))
        return info

    def formats(self) -> list[Format]:
        capacity = check_result(lib.fpx_plane_get_formats(self._handle, None, 0))
        formats = (_types.CFormat * capacity)()
        count = check_result(lib.fpx_plane_get_formats(self._handle, formats, capacity))
        return [Format(decode_fourcc(entry.format), bool(entry.direct), entry.modifier)
                for entry in formats[:count]]

    def is_topmost_at(self, x: int, y: int) -> bool:
        return bool(check_result(lib.fpx_plane_is_topmost_at(self._handle, x, y)))

    def has_keyboard(self) -> bool:
        return bool(check_result(lib.fpx_plane_has_keyboard(self._handle)))

    def output_has_input(self) -> bool:
        return bool(check_result(lib.fpx_plane_output_has_input(self._handle)))

    def set_frame_interval(self, length_us: int = 0, period: int = 0) -> None:
        check_result(lib.fpx_set_frame_interval(self._handle, check_unsigned(length_us),
                                                check_unsigned(period)))

    def schedule_frame_event(self, event: Event, offset_us: int) -> None:
        check_result(lib.fpx_schedule_frame_event(self._handle, event, check_unsigned(offset_us)))

    def set_caution(self, caution: int) -> None:
        check_result(lib.fpx_set_caution(self._handle, check_unsigned(caution)))

    def set_rate_fallback(self, longest_us: int) -> None:
        check_result(lib.fpx_set_rate_fallback(self._handle, check_unsigned(longest_us)))

    def set_phase(self, phase: Phase) -> None:
        check_result(lib.fpx_set_phase(self._handle, phase))

    def set_field_rate(self, fields: int) -> None:
        check_result(lib.fpx_set_field_rate(self._handle, check_unsigned(fields)))

    def set_frame_rate(self, hertz: float) -> int:
        """Returns the number of refreshes per frame that is nearest to `hertz`."""
        return check_result(lib.fpx_set_frame_rate(self._handle, hertz))

    def get_frame_rate(self) -> float:
        return float(lib.fpx_get_frame_rate(self._handle))

    def get_video_rate(self) -> float:
        return float(lib.fpx_get_video_rate(self._handle))

    def set_video_rate(self, hertz: float) -> None:
        check_result(lib.fpx_set_video_rate(self._handle, hertz))

    def get_video_clock(self) -> int:
        return int(lib.fpx_get_video_clock(self._handle))

    def set_video_clock(self, count: int) -> None:
        check_result(lib.fpx_set_video_clock(self._handle, check_unsigned(count, 63)))

    def sync_video_clock(self, rate: int, offset: int = 0) -> int:
        """Sleeps until the count next becomes offset modulo rate, and returns it."""
        count = c_int64()
        check_result(lib.fpx_sync_video_clock(self._handle, check_unsigned(rate),
                                              check_unsigned(offset), byref(count)))
        return count.value

    def keep_alive(self) -> bool:
        """Returns True if a stall timeout has removed the image; if so, present again."""
        return bool(check_result(lib.fpx_keep_alive(self._handle)))

    def poll_fd(self, *events: Event, results: bool = False) -> int:
        """Returns an fd, owned by the plane, that is readable while one of `events` is due."""
        event_mask = sum(1 << event for event in set(events)) | _POLL_RESULT * results
        return check_result(lib.fpx_plane_get_fd(self._handle, event_mask))

    def wait(self, event: Event = Event.ORIGIN, timeout: float | None = None) -> Frame:
        if not isinstance(event, Event):
            raise TypeError(f"wait() takes an Event first; for seconds, write timeout={event!r}")
        frame = Frame(sizeof(Frame))
        call_with_timeout(
            lambda ns: lib.fpx_wait_frame_event(self._handle, event, ns, byref(frame)), timeout)
        return frame

    def begin_timed_frame(self, *, refresh: int = 0, time_ns: int = 0, frame_number: int = 0,
                          drop_if_late: bool = False) -> Frame:
        """Returns a frame for the given refresh, without waiting; by default the earliest."""
        target = _types.FrameTarget(sizeof(_types.FrameTarget), drop_if_late,
                                    check_unsigned(refresh, 63), check_unsigned(time_ns, 63),
                                    frame_number)
        frame = Frame(sizeof(Frame))
        check_result(lib.fpx_begin_timed_frame(self._handle, byref(target), byref(frame)))
        return frame

    def acquire(self, timeout: float | None = None) -> "Buffer":
        """Returns the buffer that has been free longest. Present or release it afterwards."""
        address = c_void_p()
        call_with_timeout(
            lambda ns: lib.fpx_buffer_acquire(self._handle, ns, byref(address)), timeout)
        buffer: Buffer = self._owned[address.value or 0]
        return buffer

    def present(self, frame: Frame, buffer: "Buffer | None") -> None:
        """Shows the whole buffer in the plane's rectangle, or with None hides the plane."""
        present_plane = _types.PresentPlane(
            sizeof(_types.PresentPlane), 0, self._handle, frame.token,
            None if buffer is None else buffer._handle)
        check_result(lib.fpx_present(byref(present_plane), 1, None))

    def statistics(self, frame: Frame, timeout: float | None = None) -> FrameStatistics:
        """Waits until the frame has its result."""
        result = FrameStatistics(sizeof(FrameStatistics))
        call_with_timeout(
            lambda ns: lib.fpx_get_frame_statistics(self._handle, frame.token, ns, byref(result)),
            timeout)
        return result

    def set_gpu_times(self, frame: Frame, begin_ns: int, end_ns: int) -> None:
        check_result(lib.fpx_set_gpu_times(self._handle, frame.token, begin_ns, end_ns))

    def mark_span(self, frame: Frame, name: str, begin_ns: int, end_ns: int) -> None:
        check_result(lib.fpx_mark_span(self._handle, frame.token, encode_name(name), begin_ns,
                                       end_ns))


class Buffer(_Handle):
    """Adds a zeroed image to a plane. numpy.asarray(buffer) views it without a copy."""

    def __init__(self, plane: Plane, *, width: int = 0, height: int = 0, format: str = "XR24",
                 color_space: ColorSpace = ColorSpace.DEFAULT) -> None:
        options = _types.BufferOptions(sizeof(_types.BufferOptions), check_unsigned(width),
                                       check_unsigned(height), encode_fourcc(format), color_space)
        image = self._add_to_plane(plane, lib.fpx_buffer_create, options)
        # A separate mapping, so that a NumPy array stays valid after close().
        self._memory = memoryview(mmap.mmap(image.views[0].fd, self._rows * self.stride))
        self._memory[::mmap.PAGESIZE] = bytes(len(self._memory[::mmap.PAGESIZE]))  # prefault

    def _add_to_plane(self, plane: Plane, call: Any, description: _types.Struct) -> Dmabuf:
        address = c_void_p()
        check_result(call(plane._handle, byref(description), byref(address)))
        _Handle.__init__(self, address, plane)
        image = self.describe()
        self.width, self.height, self.stride = image.width, image.height, image.views[0].stride
        self.format = image.format
        self.index = int(lib.fpx_buffer_index(address))
        self._rows = image.height + ((image.height + 1) // 2 if image.format == "NV12" else 0)
        return image

    def _invalidate(self) -> None:
        super()._invalidate()
        self._memory = memoryview(b"")

    def _destroy(self, address: int) -> None:
        lib.fpx_buffer_destroy(address)

    @property
    def pixels(self) -> memoryview:
        """Bytes, in rows that are `stride` apart."""
        self._handle
        return self._memory[:]

    @property
    def __array_interface__(self) -> dict[str, Any]:
        typestr, size = {"NV12": ("|u1", 1), "RG16": ("<u2", 2), "XR30": ("<u4", 4)}.get(
            self.format, ("|u1", 4))
        width = self.width + self.width % 2 if self.format == "NV12" else self.width
        axes = 3 if (typestr, size) == ("|u1", 4) else 2
        return {"version": 3, "data": self.pixels, "typestr": typestr,
                "shape": (self._rows, width, 4)[:axes], "strides": (self.stride, size, 1)[:axes]}

    @property
    def age(self) -> int:
        """The age of the contents, in presents; 0 if never presented."""
        return int(lib.fpx_buffer_age(self._handle))

    def describe(self) -> Dmabuf:
        """Exports the buffer for a graphics API or another plane. The buffer owns the fds."""
        image = _types.CDmabuf(sizeof(_types.CDmabuf))
        check_result(lib.fpx_buffer_describe(self._handle, byref(image)))
        views = [View(view.fd, view.offset, view.stride) for view in image.views[:image.view_count]]
        return Dmabuf(image.width, image.height, views, decode_fourcc(image.format), image.modifier,
                      ColorSpace(image.color_space))

    def claim(self, timeout: float | None = None) -> None:
        """Acquires this specific buffer."""
        call_with_timeout(lambda ns: lib.fpx_buffer_claim(self._handle, ns), timeout)

    def release(self) -> None:
        """Releases an acquired buffer without presenting it."""
        check_result(lib.fpx_buffer_release(self._handle))


class ImportedBuffer(Buffer):
    """Adds a dma-buf, or a memfd sealed with F_SEAL_SHRINK, to a plane. The caller owns the fds."""

    def __init__(self, plane: Plane, dmabuf: Dmabuf) -> None:
        image = _types.CDmabuf(
            sizeof(_types.CDmabuf), check_unsigned(dmabuf.width), check_unsigned(dmabuf.height),
            encode_fourcc(dmabuf.format), check_unsigned(dmabuf.modifier, 64), dmabuf.color_space,
            len(dmabuf.views))
        for index, (fd, offset, stride) in enumerate(dmabuf.views[:_types.MAX_VIEWS]):
            image.views[index] = _types.CView(check_unsigned(fd, 31), check_unsigned(offset),
                                              check_unsigned(stride))
        self._add_to_plane(plane, lib.fpx_buffer_import, image)

    @property
    def pixels(self) -> memoryview:
        raise ValueError("an imported buffer is not mapped; draw through the fd that it came from")


class Layer:
    """One plane's state in present(). If `frame` is None, it uses another layer's target."""

    def __init__(self, plane: Plane, frame: Frame | None, buffer: Buffer | None, *,
                 source: _Rect = (0, 0, 0, 0), destination: _Rect = (0, 0, 0, 0),
                 z: int | None = None, rotation_degrees: int = 0, prerotated: bool = False,
                 nearest: bool = False, color_space: ColorSpace = ColorSpace.DEFAULT,
                 transparency: float = 0, fence_fd: int | None = None,
                 damage: Sequence[_Rect] = (), input_ns: int = 0) -> None:
        if rotation_degrees % 90:
            raise ValueError(f"rotation_degrees is {rotation_degrees}; expected a multiple of 90")
        damage_rects = (_types.CRect(*_check_rect(rect)) for rect in damage)
        self._plane, self._buffer = plane, buffer
        self._present_plane = _types.PresentPlane(
            size=sizeof(_types.PresentPlane),
            flags=(_PRESENT_FENCE * (fence_fd is not None) | _PRESENT_Z * (z is not None)
                   | _PRESENT_PREROTATED * prerotated),
            token=frame.token if frame else 0, source=_check_rect(source),
            destination=_check_rect(destination), z=check_signed(z or 0),
            rotation=rotation_degrees // 90 % 4, filter=nearest, color_space=color_space,
            transparency=transparency, fence_fd=fence_fd or 0,
            damage=(_types.CRect * len(damage))(*damage_rects),
            damage_count=len(damage), input_ns=input_ns)


def present(*layers: Layer, tearing_threshold: int = 0) -> None:
    """Queues the layers to appear on the same refresh, or not at all."""
    for layer in layers:
        layer._present_plane.plane = layer._plane._handle
        layer._present_plane.buffer = layer._buffer._handle if layer._buffer else None
    present_planes = (_types.PresentPlane * max(len(layers), 1))(
        *(layer._present_plane for layer in layers))
    present_planes[0].size = sizeof(_types.PresentPlane)
    options = _types.PresentOptions(sizeof(_types.PresentOptions),
                                    check_unsigned(tearing_threshold))
    check_result(lib.fpx_present(present_planes, len(layers), byref(options)))


def calculate_schedule(length_us: int, latency_us: int, margin_us: int) -> ManualSchedule:
    """The schedule that starts a frame latency + margin before its vblank. It needs no daemon."""
    schedule = ManualSchedule(sizeof(ManualSchedule))
    check_result(lib.fpx_calculate_schedule(check_unsigned(length_us), check_unsigned(latency_us),
                                            check_unsigned(margin_us), byref(schedule)))
    return schedule
