#!/usr/bin/python3
"""usage: compare_introspection.py DOCUMENTED.xml MANUAL LIVE.xml..."""
import sys
from xml.etree import ElementTree


def list_members(paths):
    return {
        (interface.get("name"), member.get("name"), member.get("type"), member.get("access"),
         tuple((arg.get("name"), arg.get("type"), arg.get("direction"))
               for arg in member.iter("arg")))
        for path in paths
        for interface in ElementTree.parse(path).iter("interface")
        if interface.get("name").startswith("org.framepace")
        for member in interface
    }


documented, live = list_members(sys.argv[1:2]), list_members(sys.argv[3:])
assert len(live) > 50
assert documented == live, sorted(map(str, documented ^ live))
with open(sys.argv[2], encoding="utf-8") as page:
    manual = page.read()
missing = [name for interface, name, *_ in live
           if not interface.endswith(".Client") and f"*{name}*" not in manual]
assert not missing, missing
