"""Started by run.sh. On a loaded host any frame may be late, so none is required to be on time."""

import csv
import ctypes
import errno
import fcntl
import gc
import inspect
import os
import pathlib
import re
import select
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from typing import Iterator

import numpy

import framepace
from framepace import Buffer, Dmabuf, Event, ImportedBuffer, Layer, Plane, View, _library, _types

SOURCE = pathlib.Path(os.environ["SOURCE"])
ENUM_PREFIXES = {
    "Event": "EVENT", "Phase": "PHASE", "Stale": "STALE", "Result": "FRAME", "Reason": "REASON",
    "TimeSource": "TIME", "MissCause": "MISS", "Placement": "PLACEMENT", "PlaneFlag": "PLANE",
    "FrameFlag": "FRAME", "ColorSpace": "COLOR",
}
# Python has equivalents of these, except for the vote calls, which only framepace-lock needs.
UNBOUND = re.compile(r"last_error|\w+_name|buffer_(pixels|width|height|stride)|group_\w+_vote"
                     r"|plane_get_strict_group")


def generate_layout_assertions() -> Iterator[str]:
    yield f"FPX_MAX_VIEWS == {_types.MAX_VIEWS}"
    for name, prefix in ENUM_PREFIXES.items():
        for member in getattr(_types, name):
            if member.name != "UNKNOWN":
                yield f"FPX_{prefix}_{member.name} == {member.value}"
    for struct in _types.Struct.__subclasses__():
        snake_name = "".join(f"_{c.lower()}" if c.isupper() else c for c in struct.__name__)
        tag = "struct fpx" + snake_name.replace("_c_", "_")
        yield f"sizeof({tag}) >= {ctypes.sizeof(struct)}"
        for name, *_ in struct._fields_:
            field, member = getattr(struct, name), name.lstrip("_")
            yield f"offsetof({tag}, {member}) == {field.offset}"
            yield f"sizeof((({tag} *)0)->{member}) == {field.size}"


class BindingTest(unittest.TestCase):
    def setUp(self) -> None:
        self.display = self.enterContext(framepace.Display())
        self.plane = self.enterContext(Plane(self.display, "python", rectangle=(10, 20, 33, 8)))

    def capture_screen(self) -> bytes:
        with tempfile.TemporaryDirectory() as directory:
            subprocess.run(["framepacectl", "screenshot", f"{directory}/s.png"], check=True,
                           stdout=subprocess.DEVNULL)
            with open(f"{directory}/s.png", "rb") as file:
                return file.read().partition(b"IDAT")[2]  # skips the refresh number in tEXt

    def present_and_wait(self, buffer: Buffer | None) -> framepace.FrameStatistics:
        frame = self.plane.wait()
        self.plane.present(frame, buffer)
        return self.plane.statistics(frame)

    def test_layouts_and_values_match_the_header(self) -> None:
        source = "#include <framepace.h>\n" + "".join(
            f'_Static_assert({assertion}, "{assertion}");\n'
            for assertion in generate_layout_assertions())
        subprocess.run(["cc", "-fsyntax-only", f"-I{SOURCE}/client-lib/include", "-xc", "-"],
                       input=source, text=True, check=True)

    def test_every_call_of_the_header_is_bound(self) -> None:
        header = (SOURCE / "client-lib/include/framepace.h").read_text()
        calls = re.findall(r"^\w.*\bfpx_(\w+)\(([^)]*)\);", header, re.MULTILINE)
        self.assertEqual({name: len(types) for name, types in _library.PROTOTYPES.items()},
                         {name: arguments.count(",") + 1 for name, arguments in calls
                          if not UNBOUND.fullmatch(name)})

    def test_every_public_name_is_in_the_manual(self) -> None:
        page = (SOURCE / "man/framepace-python.7.scd").read_text()
        names = set(framepace.__all__)
        for instance in self.display, self.plane, self.plane.acquire():
            names |= {name for name in dir(instance) if not name.startswith("_")}
        self.assertEqual(names - set(re.findall(r"[*.](\w+)\*", page)), set())
        for constructor in framepace.Display, Plane, Buffer, ImportedBuffer, Layer:
            for keyword in inspect.signature(constructor).parameters:
                self.assertTrue(f"_{keyword}_" in page, keyword)

    def test_array_and_byte_writes_give_the_same_image(self) -> None:
        empty = self.capture_screen()
        first, second = self.plane.acquire(), self.plane.acquire()
        self.assertEqual(numpy.asarray(first).shape, (8, 33, 4))
        numpy.asarray(first)[5, 32] = (1, 2, 255, 0)
        offset = 5 * second.stride + 32 * 4
        second.pixels[offset:offset + 3] = bytes((1, 2, 255))
        self.assertIs(self.present_and_wait(first).placement, framepace.Placement.DIRECT)
        from_array = self.capture_screen()
        self.present_and_wait(second)
        self.assertEqual(from_array, self.capture_screen())
        self.assertNotEqual(from_array, empty)
        self.assertEqual((first.age, second.age), (2, 1))
        self.present_and_wait(None)
        self.assertEqual(empty, self.capture_screen())

    def test_other_formats_have_their_shapes(self) -> None:
        for code, shape, size in ("RG16", (5, 7), 2), ("XR30", (5, 7), 4), ("NV12", (8, 8), 1):
            with Buffer(self.plane, width=7, height=5, format=code) as buffer:
                array = numpy.asarray(buffer)
                array[:] = 1
                self.assertEqual((array.shape, array.itemsize), (shape, size))

    def test_imported_and_native_buffers_give_the_same_image(self) -> None:
        native = self.plane.acquire()
        numpy.asarray(native)[:, :20] = (9, 200, 30, 0)
        self.present_and_wait(native)
        expected = self.capture_screen()
        with open(os.memfd_create("image", os.MFD_ALLOW_SEALING), "wb", buffering=0) as file:
            file.write(bytes(4096) + native.pixels)
            image = Dmabuf(33, 8, [View(file.fileno(), 4096, native.stride)])
            self.assertRaisesRegex(framepace.Error, "SEAL", ImportedBuffer, self.plane, image)
            fcntl.fcntl(file, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
            self.assertRaisesRegex(framepace.Error, "1 to 4 views, not 5", ImportedBuffer,
                                   self.plane, image._replace(views=[image.views[0]] * 5))
            from_memfd = ImportedBuffer(self.plane, image)
        reimported = ImportedBuffer(self.plane, native.describe())
        self.assertEqual(len({native.index, from_memfd.index, reimported.index}), 3)
        for imported in from_memfd, reimported:
            self.present_and_wait(None)
            imported.claim()
            self.assertRaises(framepace.Timeout, imported.claim, 0)
            self.present_and_wait(imported)
            self.assertEqual(self.capture_screen(), expected)
        self.assertRaisesRegex(ValueError, "not mapped", numpy.asarray, reimported)

    def test_describe_returns_the_nv12_layout(self) -> None:
        self.assertIn(("NV12", True, 0), self.plane.formats())
        space = framepace.ColorSpace.BT601_FULL
        buffer = Buffer(self.plane, width=8, height=4, format="NV12", color_space=space)
        image = buffer.describe()
        self.assertEqual(image._replace(views=[]), Dmabuf(8, 4, [], "NV12", 0, space))
        self.assertEqual([view.offset for view in image.views], [0, 4 * buffer.stride])

    def test_input_goes_to_the_plane_on_top(self) -> None:
        self.present_and_wait(self.plane.acquire())
        self.assertFalse(self.plane.output_has_input())
        with Plane(self.display, "keys", rectangle=(10, 20, 5, 5), z=1,
                   flags=framepace.PlaneFlag.KEYBOARD) as keys:
            self.assertTrue(self.plane.output_has_input())
            self.assertFalse(keys.has_keyboard())
            keys.present(keys.wait(), keys.acquire())
            for _ in range(3000):  # focus is published just after the flip
                if keys.has_keyboard():
                    break
                time.sleep(0.01)
            self.assertEqual((keys.has_keyboard(), self.plane.has_keyboard()), (True, False))
            self.assertEqual([plane.is_topmost_at(x, 22) for plane in (keys, self.plane)
                              for x in (12, 30)], [True, False, False, True])

    def test_the_video_clock_and_its_rates(self) -> None:
        self.plane.set_video_clock(1 << 40)
        count = self.plane.sync_video_clock(3, 2)
        self.assertEqual((count >> 20, count % 3), (1 << 20, 2))
        self.assertGreaterEqual(self.plane.get_video_clock(), count)
        self.assertAlmostEqual(self.plane.get_video_rate(), 60, places=2)
        self.plane.set_video_rate(50)
        self.plane.set_field_rate(4)
        self.assertEqual(self.plane.get_frame_rate(), 12.5)

    def test_an_array_outlives_its_display(self) -> None:
        buffer = self.plane.acquire()
        array = numpy.asarray(buffer)
        self.display.close()
        self.assertRaisesRegex(ValueError, "closed", self.plane.wait)
        self.assertRaisesRegex(ValueError, "closed", buffer.release)
        self.assertRaisesRegex(ValueError, "closed", getattr, buffer, "pixels")
        del buffer
        gc.collect()
        array[:] = 7
        self.assertEqual(array.sum(), 7 * array.size)

    def test_layers_appear_together(self) -> None:
        with Plane(self.display, "other") as other:
            frame = self.plane.wait()
            self.plane.mark_span(frame, "draw", 5, 9)
            self.plane.set_gpu_times(frame, 1 << 33, (1 << 33) + 4)
            other_frame = other.begin_timed_frame(refresh=frame.refresh)
            framepace.present(
                Layer(self.plane, frame, self.plane.acquire(), z=3, damage=[(0, 0, 2, 2)],
                      input_ns=77),
                Layer(other, other_frame, other.acquire(), destination=framepace.Rect(0, 0, 24, 32),
                      rotation_degrees=90, transparency=0.5))
            result = self.plane.statistics(frame)
            self.assertGreaterEqual(result.flip_refresh, frame.refresh)
            self.assertEqual(result.flip_refresh, other.statistics(other_frame).flip_refresh)
            self.assertEqual((result.input_ns, result.spans[0].name), (77, "draw"))
            self.assertEqual((result.gpu_begin_ns, result.gpu_busy_ns), (1 << 33, 4))

    def test_the_schedule_reads_back(self) -> None:
        self.plane.set_frame_interval(33333, 2)
        self.plane.schedule_frame_event(Event.ORIGIN, 4000)
        self.plane.set_phase(framepace.Phase.LOCK)
        self.plane.set_caution(80)
        info = self.plane.info()
        self.assertEqual((info.fields, info.period, info.caution), (2, 2, 80))
        self.assertAlmostEqual(info.offset_us, 4000, delta=1)
        self.assertEqual((info.output, info.rectangle), ("Virtual-1", (10, 20, 33, 8)))
        self.assertIn("Phase.LOCK", repr(info))
        self.assertEqual(self.plane.set_frame_rate(20), 3)
        schedule = framepace.calculate_schedule(10000, 13000, 1000)
        self.assertEqual((schedule.period, schedule.offset_us), (2, 6000))
        self.assertFalse(self.plane.keep_alive())
        self.assertTrue(select.select([self.plane.poll_fd(Event.VBLANK)], [], [], 60)[0])

    def test_errors_are_exceptions(self) -> None:
        with self.assertRaisesRegex(framepace.Error, "in use") as caught:
            Plane(self.display, "python")
        self.assertEqual(caught.exception.errno, errno.EEXIST)
        self.assertRaisesRegex(framepace.Error, "16667", self.plane.set_frame_interval, 20000)
        self.assertRaisesRegex(framepace.Error, "1 to 256 planes", framepace.present)
        self.assertRaises(ValueError, self.plane.set_caution, 1 << 32)
        self.assertRaises(ValueError, Plane, self.display, "a\0b")
        self.assertRaises(ValueError, Plane, self.display, "far", rectangle=(1 << 32, 0, 5, 5))
        self.assertRaisesRegex(TypeError, "float", self.plane.set_frame_interval, 1e6 / 30)
        self.assertRaisesRegex(TypeError, "timeout=1", self.plane.wait, 1)
        self.assertRaises(TimeoutError, self.plane.wait, Event.FLIP, 0)
        self.assertRaises(framepace.Timeout, self.plane.wait, Event.FLIP, 0.25)
        with tempfile.TemporaryDirectory() as empty, self.assertRaises(framepace.DaemonGone):
            framepace.Display(bus_address=f"unix:path={empty}/bus")

    def test_a_signal_interrupts_a_wait_with_no_timeout(self) -> None:
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        with self.assertRaises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            self.plane.wait(Event.FLIP)

    def test_the_example_reports_which_flashes_were_exact(self) -> None:
        process = subprocess.run([sys.executable, "-B", os.environ["FLASHES"], "--gap=6", "1", "4"],
                                 stdout=subprocess.PIPE, text=True)
        rows = list(csv.DictReader(process.stdout.splitlines()))
        self.assertEqual([row["planned_refreshes"] for row in rows], ["1", "4"])
        self.assertEqual(process.returncode, any(row["exact"] == "0" for row in rows))
        for row in rows:
            refresh_count = (int(row["offset_ns"]) - int(row["onset_ns"])) * 60 / 1e9
            if row["onset_ns"] != "0":
                self.assertAlmostEqual(refresh_count, int(row["shown_refreshes"]), places=3)
            if row["exact"] == "1":
                self.assertEqual(row["shown_refreshes"], row["planned_refreshes"])


if __name__ == "__main__":
    unittest.main()
