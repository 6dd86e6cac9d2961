"""Calls into libframepace, with its errors as exceptions."""

import ctypes
import errno
import operator
import time
from typing import Any, Callable

# Signals do not interrupt the library's waits, so a wait returns to Python at this interval.
SIGNAL_POLL_NS = 200_000_000

try:
    lib = ctypes.CDLL("libframepace.so.0")
except OSError as cause:
    raise ImportError(f"{cause}; install libframepace, or add its directory to LD_LIBRARY_PATH")

_P, _U32, _I64 = ctypes.c_void_p, ctypes.c_uint32, ctypes.c_int64
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "display_open": (_P, _P),
    "display_close": (_P,),
    "plane_create": (_P, ctypes.c_char_p, _P, _P),
    "plane_destroy": (_P,),
    "plane_get_info": (_P, _P),
    "plane_get_fd": (_P, _U32),
    "plane_get_formats": (_P, _P, ctypes.c_size_t),
    "plane_is_topmost_at": (_P, ctypes.c_int32, ctypes.c_int32),
    "plane_has_keyboard": (_P,),
    "plane_output_has_input": (_P,),
    "keep_alive": (_P,),
    "set_frame_interval": (_P, _U32, _U32),
    "schedule_frame_event": (_P, _U32, _U32),
    "set_caution": (_P, _U32),
    "set_rate_fallback": (_P, _U32),
    "set_phase": (_P, _U32),
    "set_field_rate": (_P, _U32),
    "set_frame_rate": (_P, ctypes.c_double),
    "get_frame_rate": (_P,),
    "get_video_rate": (_P,),
    "set_video_rate": (_P, ctypes.c_double),
    "get_video_clock": (_P,),
    "set_video_clock": (_P, _I64),
    "sync_video_clock": (_P, _U32, _U32, _P),
    "calculate_schedule": (_U32, _U32, _U32, _P),
    "wait_frame_event": (_P, _U32, _I64, _P),
    "begin_timed_frame": (_P, _P, _P),
    "buffer_create": (_P, _P, _P),
    "buffer_import": (_P, _P, _P),
    "buffer_describe": (_P, _P),
    "buffer_destroy": (_P,),
    "buffer_acquire": (_P, _I64, _P),
    "buffer_claim": (_P, _I64),
    "buffer_release": (_P,),
    "buffer_index": (_P,),
    "buffer_age": (_P,),
    "present": (_P, ctypes.c_size_t, _P),
    "get_frame_statistics": (_P, ctypes.c_uint64, _I64, _P),
    "set_gpu_times": (_P, ctypes.c_uint64, _I64, _I64),
    "mark_span": (_P, ctypes.c_uint64, ctypes.c_char_p, _I64, _I64),
}
for _name, _arguments in PROTOTYPES.items():
    getattr(lib, f"fpx_{_name}").argtypes = _arguments
lib.fpx_last_error.restype = ctypes.c_char_p
lib.fpx_get_frame_rate.restype = lib.fpx_get_video_rate.restype = ctypes.c_double
lib.fpx_get_video_clock.restype = _I64


class Error(OSError):
    """`errno` is the library's error code, and `strerror` its error message."""


class Timeout(Error, TimeoutError):
    """A wait timed out. No token was consumed."""


class DaemonGone(Error, ConnectionError):
    """framepaced is not running, or did not restart within reconnect_timeout."""


_ERRORS = {errno.ETIMEDOUT: Timeout, errno.ECONNREFUSED: DaemonGone, errno.EPIPE: DaemonGone}


def check_result(result: int) -> int:
    if result < 0:
        raise _ERRORS.get(-result, Error)(-result, lib.fpx_last_error().decode(errors="replace"))
    return result


def call_with_timeout(call: Callable[[int], Any], timeout: float | None) -> None:
    """Repeats call(timeout_ns) for up to `timeout` seconds, or without limit if that is None."""
    if timeout is None:
        while (result := call(SIGNAL_POLL_NS)) == -errno.ETIMEDOUT:
            pass
    else:
        end = time.monotonic() + timeout
        while ((result := call(int(min(timeout * 1e9, SIGNAL_POLL_NS)))) == -errno.ETIMEDOUT
               and (timeout := end - time.monotonic()) > 0):
            pass
    check_result(result)


def _check_range(value: int, low: int, high: int) -> int:
    """Validates `value`, which ctypes would truncate silently if it is out of range."""
    if not low <= operator.index(value) <= high:
        raise ValueError(f"{value} is outside the range {low} to {high}")
    return value


def check_unsigned(value: int, bits: int = 32) -> int:
    return _check_range(value, 0, (1 << bits) - 1)


def check_signed(value: int) -> int:
    return _check_range(value, -1 << 31, (1 << 31) - 1)


def encode_name(name: str | None) -> bytes | None:
    if name is not None and "\0" in name:
        raise ValueError("a name cannot contain a null character")
    return None if name is None else name.encode()


def encode_fourcc(format: str) -> int:
    if len(format.encode()) != 4:
        raise ValueError(f'a format is a four-character code such as "XR24", not {format!r}')
    return int.from_bytes(format.encode(), "little")


def decode_fourcc(code: int) -> str:
    return code.to_bytes(4, "little").decode("latin-1")
