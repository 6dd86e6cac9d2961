#!/usr/bin/python3
"""usage: compare_headers.py OLD_INCLUDE_PATH NEW_INCLUDE_PATH

Compares the ABI that two versions of the public headers define. Exits with 1 and prints abidiff's
report if a program compiled against the old headers could break with the new ones.

A library's debug information is not enough for this: it has no macros, and abidiff ignores types
that no exported function refers to, such as an enum whose values are stored in a uint32_t. So a
probe library, with one variable for each function, struct, enum and macro of the old headers, is
compiled against both versions, and abidiff compares the two probes.
"""
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

INCLUDES = "#include <framepace.h>\n#include <framepace-pipeline.h>\n"
# Function-like macros are evaluated for this argument.
MACRO_ARGUMENT = 3


def run_compiler(include_path, source, *arguments):
    flags = [f"-I{directory}" for directory in include_path.split(os.pathsep)]
    result = subprocess.run(["cc", *flags, *arguments, "-xc", "-"], input=source, text=True,
                            stdout=subprocess.PIPE, check=False)
    if result.returncode:
        sys.exit(f"the headers in {include_path} lack a released name, or do not compile")
    return result.stdout


def generate_probe(include_path):
    text = run_compiler(include_path, INCLUDES, "-E", "-P", "-dD")
    lines = [f"{kind} {name} probe_{name};"
             for kind, name in re.findall(r"\b(struct|enum) (fpx_\w+) *\{", text)]
    lines += [f"__typeof__({name}) *probe_function_{name};"
              for name in sorted(set(re.findall(r"\b(fpx_\w+)\(", text)))]
    for name, parenthesis in re.findall(r"^#define (FPX_\w+)(\(?)", text, re.MULTILINE):
        value = f"{name}({MACRO_ARGUMENT})" if parenthesis else name
        lines.append(f"enum macro_{name} {{ value_of_{name} = {value} }} probe_{name};")
    return INCLUDES + "\n".join(lines)


def read_abi(include_path, probe, directory):
    library = directory / "probe.so"
    run_compiler(include_path, probe, "-g", "-shared", "-fPIC", "-o", library)
    return ElementTree.fromstring(subprocess.check_output(["abidw", "--no-show-locs", library]))


def list_extensible_structs(abi):
    """Returns the structs whose first member is `size`, by name."""
    return {struct.get("name"): struct for struct in abi.iter("class-decl")
            if struct.find("data-member[1]/var-decl[@name='size']") is not None}


def remove_appended_members(old_abi, new_abi):
    """Truncates each extensible struct of new_abi to its size in old_abi.

    abidiff's has_data_member_inserted_at suppression would also hide every other change to a
    struct that has grown. A member added in the old tail padding stays, and is reported: `size`
    cannot tell the library whether the caller has set it.
    """
    old_structs = list_extensible_structs(old_abi)
    for name, struct in list_extensible_structs(new_abi).items():
        if name not in old_structs:
            continue
        old_bits = int(old_structs[name].get("size-in-bits"))
        for member in struct.findall("data-member"):
            if int(member.get("layout-offset-in-bits")) >= old_bits:
                struct.remove(member)
        struct.set("size-in-bits", str(min(old_bits, int(struct.get("size-in-bits")))))
        # The size of the probe variable has changed with its type.
        for abi in old_abi, new_abi:
            abi.find(f".//elf-symbol[@name='probe_{name}']").set("size", str(old_bits // 8))


def write_abi(abi, path):
    # The type hashes that newer versions of abidw write are stale after the truncation.
    for element in abi.iter():
        element.attrib.pop("hash", None)
    path.write_text(ElementTree.tostring(abi, encoding="unicode"), encoding="utf-8")
    return path


def main():
    old_path, new_path = sys.argv[1:]
    probe = generate_probe(old_path)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        old_abi, new_abi = (read_abi(path, probe, directory) for path in (old_path, new_path))
        remove_appended_members(old_abi, new_abi)
        command = ["abidiff", "--no-default-suppression", "--redundant",
                   write_abi(old_abi, directory / "old.abi"),
                   write_abi(new_abi, directory / "new.abi")]
        sys.exit(1 if subprocess.run(command, check=False).returncode else 0)


if __name__ == "__main__":
    main()
