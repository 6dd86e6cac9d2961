"""The enums and structs of framepace.h, without their prefixes. That header explains each."""

import ctypes
import enum
import operator
from typing import Annotated, Any, NamedTuple, Sequence, TypeVar, get_args

U32 = Annotated[int, ctypes.c_uint32]
I32 = Annotated[int, ctypes.c_int32]
U64 = Annotated[int, ctypes.c_uint64]
I64 = Annotated[int, ctypes.c_int64]
Name = Annotated[bytes | None, ctypes.c_char_p]
Pointer = Annotated[int | None, ctypes.c_void_p]

MAX_VIEWS = 4

Event = enum.IntEnum("Event", "ORIGIN VBLANK FLIP INPUT", start=0)
Phase = enum.IntEnum("Phase", "PACED FLOAT LOCK FREE_RUN LIMIT", start=0)
Stale = enum.IntEnum("Stale", "HIDE HOLD FALLBACK", start=0)
Result = enum.IntEnum("Result", "SHOWN LATE TORN REPLACED NOT_SHOWN")
TimeSource = enum.IntEnum("TimeSource", "UNKNOWN HARDWARE MODEL STAND_IN VIRTUAL", start=0)
Reason = enum.IntEnum(
    "Reason",
    "NONE OUTPUT_OFF REFUSED ABANDONED DAEMON_RESTARTED FENCE_FAILED TOO_LATE TAKEN_OVER INVALID",
    start=0)
MissCause = enum.IntEnum(
    "MissCause",
    "NONE WOKE_LATE CLIENT_CPU FENCE NO_BUFFER DAEMON DRIVER GROUP COMPOSITION",
    start=0)
Placement = enum.IntEnum(
    "Placement",
    "HIDDEN DIRECT OUT_OF_PLANES STACKING BUFFER FORMAT SCALING ROTATION ALPHA DEVICE_REFUSED",
    start=0)
ColorSpace = enum.IntEnum(
    "ColorSpace",
    "DEFAULT BT601_LIMITED BT601_FULL BT709_LIMITED BT709_FULL BT2020_LIMITED BT2020_FULL",
    start=0)
PlaneFlag = enum.IntFlag(
    "PlaneFlag",
    "CLOCK_ONLY DIRECT_ONLY STRICT_TIME NEVER_STALE KEYBOARD SHARED_EPOCH GROUP_LOOSE GROUP_OPEN")
FrameFlag = enum.IntFlag(
    "FrameFlag",
    "WAITED_LATE INTERVAL_CHANGED RATE_FALLBACK TEARING_UNAVAILABLE CHAIN_TOO_SHORT SPLIT")


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int


class View(NamedTuple):
    fd: int
    offset: int
    stride: int


class Dmabuf(NamedTuple):
    width: int
    height: int
    views: Sequence[View]
    format: str = "XR24"
    modifier: int = 0
    color_space: ColorSpace = ColorSpace.DEFAULT


class Format(NamedTuple):
    format: str
    direct: bool
    modifier: int


class Struct(ctypes.Structure):
    def __repr__(self) -> str:
        names = (name for name in type(self).__annotations__ if name != "size")
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{type(self).__name__}({fields})"


S = TypeVar("S", bound=Struct)


def _make_converting_property(field: str, convert: Any) -> property:
    read = operator.attrgetter(field)
    return property(lambda self: convert(read(self)))


def define_fields(struct: type[S]) -> type[S]:
    """Sets _fields_ from Annotated[Python type, C type]. A third item converts on read."""
    fields = []
    for name, annotation in struct.__annotations__.items():
        _, c_type, *convert = get_args(annotation)
        fields.append((f"_{name}" if convert else name, c_type))
        if convert:
            setattr(struct, name, _make_converting_property(f"_{name}", convert[0]))
    struct._fields_ = fields
    return struct


@define_fields
class CRect(Struct):
    x: I32
    y: I32
    width: U32
    height: U32


def _to_rect(rect: CRect) -> Rect:
    return Rect(rect.x, rect.y, rect.width, rect.height)


InputRect = Annotated[tuple[int, int, int, int], CRect]
Flags = Annotated[FrameFlag, ctypes.c_uint32, FrameFlag]
Source = Annotated[TimeSource, ctypes.c_uint32, TimeSource]


@define_fields
class DisplayOptions(Struct):
    size: U32
    bus_address: Name
    reconnect_timeout_ns: I64


@define_fields
class PlaneOptions(Struct):
    size: U32
    flags: U32
    output: Name
    rectangle: InputRect
    z: I32
    follow: Name
    take_over: Name
    when_stale: U32
    exit_delay_ms: U32
    stall_timeout_ms: U32
    spin_us: U32
    group: Name
    group_deadline_ms: U64


@define_fields
class PlaneInfo(Struct):
    size: U32
    output: Annotated[str, ctypes.c_char * 68, bytes.decode]
    output_width: U32
    output_height: U32
    output_rotation: U32
    can_tear: Annotated[bool, ctypes.c_uint32, bool]
    time_source: Source
    rectangle: Annotated[Rect, CRect, _to_rect]
    phase: Annotated[Phase, ctypes.c_uint32, Phase]
    caution: U32
    fields: U32
    period: U32
    offset_us: U32
    buffers_needed: U32
    interval_ns: I64
    refresh_ns: I64
    latch_margin_ns: I64
    nominal_numerator: U64
    nominal_denominator: U64


@define_fields
class ManualSchedule(Struct):
    size: U32
    period: U32
    offset_us: U32
    buffers_needed: U32


@define_fields
class Frame(Struct):
    size: U32
    flags: Flags
    token: U64
    refresh: U64
    display_ns: I64
    origin_ns: I64
    deadline_ns: I64
    interval_ns: I64
    skipped: U32
    time_source: Source
    frame_number: I64
    content_ns: I64


@define_fields
class FrameTarget(Struct):
    size: U32
    flags: U32
    refresh: U64
    time_ns: I64
    frame_number: I64


@define_fields
class BufferOptions(Struct):
    size: U32
    width: U32
    height: U32
    format: U32
    color_space: U32


@define_fields
class CView(Struct):
    fd: I32
    offset: U32
    stride: U32


@define_fields
class CDmabuf(Struct):
    size: U32
    width: U32
    height: U32
    format: U32
    modifier: U64
    color_space: U32
    view_count: U32
    views: Annotated[list[CView], CView * MAX_VIEWS]


@define_fields
class CFormat(Struct):
    format: U32
    direct: U32
    modifier: U64


@define_fields
class PresentPlane(Struct):
    size: U32
    flags: U32
    plane: Pointer
    token: U64
    buffer: Pointer
    source: InputRect
    destination: InputRect
    z: I32
    rotation: U32
    filter: U32
    color_space: U32
    transparency: Annotated[float, ctypes.c_float]
    fence_fd: I32
    damage: Annotated[Any, ctypes.POINTER(CRect)]
    damage_count: U32
    input_ns: I64


@define_fields
class PresentOptions(Struct):
    size: U32
    tearing_threshold: U32


@define_fields
class Span(Struct):
    name: Annotated[str, ctypes.c_char * 16, bytes.decode]
    begin_ns: I64
    end_ns: I64


@define_fields
class FrameStatistics(Struct):
    size: U32
    flags: Flags
    token: U64
    result: Annotated[Result, ctypes.c_uint32, Result]
    reason: Annotated[Reason, ctypes.c_uint32, Reason]
    miss_cause: Annotated[MissCause, ctypes.c_uint32, MissCause]
    placement: Annotated[Placement, ctypes.c_uint32, Placement]
    time_source: Source
    percent_scanned: U32
    period: U32
    offset_us: U32
    interval_ns: I64
    target_refresh: U64
    flip_refresh: U64
    crtc_sequence: U32
    span_count: U32
    input_ns: I64
    wait_call_ns: I64
    origin_ns: I64
    wait_return_ns: I64
    buffer_wait_ns: I64
    gpu_begin_ns: I64
    gpu_end_ns: I64
    gpu_busy_ns: I64
    present_ns: I64
    fence_ns: I64
    ready_ns: I64
    deadline_ns: I64
    margin_ns: I64
    latch_ns: I64
    display_ns: I64
    vblank_ns: I64
    flip_ns: I64
    spans: Annotated[list[Span], Span * 12, list]
    frame_number: I64
    holder: Annotated[str, ctypes.c_char * 32, lambda name: name.decode(errors="replace")]
