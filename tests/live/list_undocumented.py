"""Prints each function of a public header that has no comment of its own.

A function's comment is directly above its declaration or follows it on the same line. A comment
above several declarations documents those after the first only if it names them.
"""
import pathlib
import re
import sys

COMMENT = r"/\*(?:(?!\*/).)*\*/"
DECLARATION = rf"^(?!typedef)\w[^;(){{}}/]*\b(fpx_\w+)\([^;]*;( *{COMMENT})?"

header = pathlib.Path(sys.argv[1]).read_text()
comment, previous_end, is_first = "", -1, False
for match in re.finditer(rf"^({COMMENT})|{DECLARATION}", header, re.DOTALL | re.MULTILINE):
    if match.start() != previous_end + 1:
        comment = ""
    previous_end = match.end()
    if match[1]:
        comment, is_first = match[1], True
        continue
    if not match[3] and not (comment and (is_first or f"{match[2]}(" in comment)):
        print(match[2])
    is_first = False
