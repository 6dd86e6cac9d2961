"""Usage: verify_split_reports.py DIRECTORY NODE...

Checks the split reports of each node against the scanout logs of the displays.

Fails if the displays of two members differed on a frame that a node did not report. Prints a line
of JSON for each node. The displays must not drift: a refresh is taken for the nearest frame.
"""
import bisect
import collections
import csv
import json
import pathlib
import sys
import time

HERTZ = 60
# The best of several, in case we are preempted between the two clocks.
TO_TAI_NS = max(time.clock_gettime_ns(time.CLOCK_TAI) - time.monotonic_ns() for _ in range(10))


class Display:
    def __init__(self, path):
        with open(path) as log:
            rows = list(csv.DictReader(log))
        self.frames = [((int(row["time_ns"]) + TO_TAI_NS) * HERTZ + 10**9 // 2) // 10**9
                       for row in rows]
        self.pixels = [row["first_pixel"] for row in rows]

    def get_pixel(self, frame):
        index = bisect.bisect_right(self.frames, frame)
        return self.pixels[index - 1] if index else None


def get_members(frame, changes):
    """A node that was dropped stays one: its display is still on."""
    last = {event["node"]: event["event"] for event in changes if event["frame"] <= frame}
    return [node for node, kind in last.items() if kind == "joined"]


def verify_split_reports(directory, node, displays):
    events = [json.loads(line) for line in (directory / f"{node}.json").read_text().splitlines()]
    changes = sorted((event for event in events if event["event"] in ("joined", "left")),
                     key=lambda event: event["frame"])
    summary = events[-1]
    assert summary["event"] == "summary", f"{node} did not end with its summary"
    reports = collections.defaultdict(list)
    for event in events:
        if event["event"] == "split":
            for frame in range(event["first"], event["last"] + 1):
                reports[frame].append(event)
        elif event["event"] == "jumped":
            for frame in range(event["first"], event["frame"] + 1):
                reports[frame].append({"cause": "stall", "certain": False})

    totals, causes, unreported = collections.Counter(), collections.Counter(), []
    for frame in range(changes[0]["frame"], summary["frame"] + 1):
        members = get_members(frame, changes)
        if node not in members or len(members) < 2:
            continue
        totals["frames"] += 1
        totals["held"] += displays[node].get_pixel(frame) == displays[node].get_pixel(frame - 1)
        is_certain = any(report["certain"] for report in reports[frame])
        if len({displays[member].get_pixel(frame) for member in members}) == 1:
            totals["false_certain"] += is_certain
            totals["false_uncertain"] += bool(reports[frame]) and not is_certain
            continue
        totals["split"] += 1
        causes.update({report["cause"] for report in reports[frame]})
        if not reports[frame]:
            unreported.append(frame)
    print(json.dumps({"node": node, **totals, "causes": causes,
                      **{key: summary[key] for key in ("votes", "lost_votes", "late_votes")}}))
    assert totals["frames"], f"{node} never had a peer"
    assert not unreported, f"{node} did not report the split frames {unreported[:20]}"


def main():
    directory = pathlib.Path(sys.argv[1])
    displays = {path.stem: Display(path) for path in directory.glob("*.csv")}
    for node in sys.argv[2:]:
        verify_split_reports(directory, node, displays)


main()
