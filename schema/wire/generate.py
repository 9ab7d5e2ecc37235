#!/usr/bin/env python3
"""Derives the Cap'n Proto schema and the codec from the plain structs, so that each is written once.

    generate.py FOLDER     writes wire.capnp and wire_codec.cpp there; the build does this
    generate.py --freeze   adds what is new to frozen.txt; do this for each release

It covers the types that messages.h lists, and all that they contain. A field has the number that
frozen.txt gives it. New fields take the numbers after those, in the order of their declarations.
"""
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

HERE = Path(__file__).resolve().parent
HEADERS = [*sorted(HERE.parent.glob("*.h")), HERE / "messages.h", HERE.parents[1] / "platform/files/folder_identity.h"]
FROZEN = HERE / "frozen.txt"

SCALARS = {
    "void": "Void", "bool": "Bool", "double": "Float64", "string": "Data", "Token": "Data", "ContentHash": "Data",
    "WallTime": "Int64", "Millis": "Int64", "Seconds": "Int64",
    **{f"int{bits}_t": f"Int{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": f"UInt{bits}" for bits in (8, 16, 32, 64)},
}


def fail(message: str) -> NoReturn:
    sys.exit(f"schema/wire/generate.py: {message}")


def capitalised(name: str) -> str:
    return name[0].upper() + name[1:]


def uncapitalised(name: str) -> str:
    return name[0].lower() + name[1:]


def arguments_of(template: str, cpp_type: str) -> list[str]:
    """The arguments of `template<...>`, or nothing if the type is another."""
    match = re.fullmatch(rf"(?:{template})<(.*)>", cpp_type)
    return match[1].split(",") if match else []


@dataclass
class Field:
    name: str  # In the schema, and so in what `ferry store dump` prints.
    member: str
    type: str
    may_be_absent: bool = False
    is_case: bool = False  # Of the variant `member`.

    def frozen(self) -> str:
        renamed = "" if self.is_case or self.name == self.member else f"={self.member}"
        return f"{self.name}{renamed}:{self.type}"


class Declarations:
    """The enumerations, aliases and structs of the headers. Types are spelled without std::, const or spaces."""

    def __init__(self) -> None:
        text = re.sub(r"//.*|std::|\bconst\b|\[\[\w+\]\]", "",
                      "".join(header.read_text() for header in HEADERS))
        self.enums = {name: [uncapitalised(word) for word in re.findall(r"\w+", body)]
                      for name, body in re.findall(r"enum class (\w+) : \w+ \{(.*?)\};", text, re.S)}
        self.aliases = {name: "".join(target.split()) for name, target in re.findall(r"using (\w+) =([^;]*);", text)}
        self.bodies = dict(re.findall(r"^struct (\w+) \{(\};|.*?^\};)", text, re.S | re.M))

    def fields_of(self, struct: str) -> list[Field]:
        body = self.bodies[struct].removesuffix("};")
        # Innermost braces go first. What is left of a member function then holds a parenthesis.
        while "{" in body:
            body = re.sub(r"\{[^{}]*\}", ";", body)
        fields = []
        for declaration in body.split(";"):
            declaration = declaration.split(" =")[0].strip()
            if not declaration or "(" in declaration:
                continue
            spelled, member = declaration.rsplit(None, 1)
            fields += self.fields_for(member, "".join(spelled.split()))
        return fields

    def fields_for(self, member: str, cpp_type: str) -> list[Field]:
        if cases := arguments_of("variant", self.aliases.get(cpp_type, cpp_type)):
            # A message that sets no case reads as the first, so that one is never valid.
            return [Field("unset", member, "void", is_case=True),
                    *(Field(uncapitalised(case), member, case, is_case=True) for case in cases)]
        if (inner := arguments_of("optional|shared_ptr", cpp_type)) and inner[0] in self.bodies:
            return [Field(member, member, inner[0], may_be_absent=True)]
        return [Field(member, member, (arguments_of("NeverNull|CopyOnWrite", cpp_type) or [cpp_type])[0])]

    def wire_type(self, cpp_type: str) -> str:
        if cpp_type in SCALARS:
            return SCALARS[cpp_type]
        if cpp_type in self.enums or cpp_type in self.bodies:
            return cpp_type
        # Only a pointer can be absent from a message, so an optional scalar is a list of at most one.
        if element := arguments_of("vector|optional", cpp_type):
            return f"List({self.wire_type(element[0])})"
        if tag_and_number := arguments_of("Strong", cpp_type):
            return SCALARS[tag_and_number[1] if len(tag_and_number) > 1 else "uint64_t"]
        if cpp_type not in self.aliases:
            fail(f"{cpp_type} cannot be encoded. Is it declared in a header of schema/?")
        return self.wire_type(self.aliases[cpp_type])


def numbered(struct: str, declared: list[Field], frozen: list[str]) -> list[Field]:
    """The fields in the order of their numbers."""
    fields: list[Field] = []
    for entry in frozen:
        names, cpp_type = entry.split(":")
        name, _, member = names.partition("=")
        field = next((field for field in declared if field.name == (member or name)), None)
        if field is None or field.type != cpp_type:
            fail(f"{struct} must keep {entry}, since stores and peers have it. If you renamed it, "
                 f"write {name}=NEW_NAME:{cpp_type} in {FROZEN.name}")
        fields.append(Field(name, field.member, field.type, field.may_be_absent, field.is_case))
    taken = {field.name if field.is_case else field.member for field in fields}
    return fields + [field for field in declared if field.name not in taken]


class Schema:
    def __init__(self) -> None:
        self.declared = Declarations()
        lines = [line.split() for line in FROZEN.read_text().splitlines() if line and not line.startswith("#")]
        self.frozen = {words[0]: words[1:] for words in lines}
        self.messages = arguments_of("tuple", self.declared.aliases["EncodedTypes"])
        self.enums: dict[str, list[str]] = {}
        self.structs: dict[str, list[Field]] = {}  # Each comes after those that it contains.
        for message in self.messages:
            self.add(message)
        if gone := sorted(self.frozen.keys() - self.enums.keys() - self.structs.keys()):
            fail(f"no message contains {', '.join(gone)}. If you renamed a type, rename it in {FROZEN.name} too")

    def add(self, name: str) -> None:
        frozen = self.frozen.get(name, [])
        if name in self.declared.enums:
            self.enums[name] = self.declared.enums[name]
            if self.enums[name][:len(frozen)] != frozen:
                fail(f"{name} must begin with {' '.join(frozen)}, since stores and peers have their numbers")
        elif name in self.declared.bodies and name not in self.structs:
            fields = numbered(name, self.declared.fields_of(name), frozen)
            for field in fields:
                self.add(re.findall(r"\w+", self.declared.wire_type(field.type))[-1])
            self.structs[name] = fields

    def frozen_text(self) -> str:
        heading = [line for line in FROZEN.read_text().splitlines() if line.startswith("#")]
        entries = {**self.enums,
                   **{name: [field.frozen() for field in fields] for name, fields in self.structs.items()}}
        return "\n".join(heading + [" ".join([name, *entries[name]]) for name in sorted(entries)]) + "\n"

    def capnp_text(self) -> str:
        lines = ["# Written by generate.py.", "@0xaa63c3ee9ec221ab;", 'using Cxx = import "/capnp/c++.capnp";',
                 '$Cxx.namespace("ferry::wire");']
        for name, values in self.enums.items():
            lines += [f"enum {name} {{", *(f"  {value} @{number};" for number, value in enumerate(values)), "}"]
        for name, fields in self.structs.items():
            spelled = [(field.is_case, f"  {field.name} @{number} :{self.declared.wire_type(field.type)};")
                       for number, field in enumerate(fields)]
            cases = [f"  {line}" for is_case, line in spelled if is_case]
            lines += [f"struct {name} {{", *(line for is_case, line in spelled if not is_case),
                      *(["  union {", *cases, "  }"] if cases else []), "}"]
        return "\n".join(lines) + "\n"

    def codec_text(self) -> str:
        lines = ["// Written by generate.py.",
                 '#include "schema/wire/mapping.h"', '#include "schema/wire/wire.capnp.h"',
                 "namespace ferry::codec {"]
        lines += [f"template <> inline constexpr unsigned kValueCount<{name}> = {len(values)};"
                  for name, values in self.enums.items()]
        for name, fields in self.structs.items():
            lines += [f"template <> struct Fields<{name}> {{", f"  using Wire = wire::{name};",
                      f"  [[gnu::noinline]] static void readAll([[maybe_unused]] Wire::Reader from, "
                      f"[[maybe_unused]] {name}& to, [[maybe_unused]] Reading& reading) {{",
                      *(f"    {line}" for line in reading_lines(fields)), "  }",
                      f"  [[gnu::noinline]] static void writeAll([[maybe_unused]] Wire::Builder to, "
                      f"[[maybe_unused]] const {name}& from) {{",
                      *(f"    {self.writing_line(field, fields)}" for field in fields if field.type != "void"),
                      "  }", "};"]
        return "\n".join([*lines, "}", *(f"FERRY_MESSAGE({name})" for name in self.messages)]) + "\n"

    def writing_line(self, field: Field, fields: list[Field]) -> str:
        name, value, wire_type = capitalised(field.name), f"from.{field.member}", self.declared.wire_type(field.type)
        if field.is_case:
            return f"if (const auto* chosen = std::get_if<{field.type}>(&{value})) write(to.init{name}(), *chosen);"
        if len(forms := [other for other in fields if other.member == field.member]) > 1:
            if field is forms[0]:
                return f"to.set{name}(toWire(standInFor({value})));"
            return f"if (standInFor({value}) != {value}) to.set{name}(toWire({value}));"
        if wire_type in self.structs:
            return f"if (isPresent({value})) write(to.init{name}(), {value});"
        if field.type.startswith("optional<"):
            return f"if ({value}) to.init{name}(1).set(0, toWire(*{value}));"
        if wire_type.startswith("List("):
            return f"if (isPresent({value})) write(to.init{name}(static_cast<unsigned>({value}.size())), {value});"
        return f"if (isPresent({value})) to.set{name}(toWire({value}));"


def reading_lines(fields: list[Field]) -> list[str]:
    lines = []
    for place, field in enumerate(fields):
        name = capitalised(field.name)
        if field.is_case:
            continue
        if any(earlier.member == field.member for earlier in fields[:place]):
            lines.append(f"readExact(from.get{name}(), to.{field.member});")
        else:
            test = f"if (from.has{name}()) " if field.may_be_absent else ""
            lines.append(f"{test}read(from.get{name}(), to.{field.member}, reading);")
    cases = [field for field in fields if field.is_case]
    lines += [f"if (from.is{case.type}()) "
              f"return read(from.get{case.type}(), to.{case.member}.emplace<{case.type}>(), reading);"
              for case in cases if case.type != "void"]
    if cases:
        lines += ['if (from.isUnset()) throw DecodeError("the message is of no kind");',
                  f"readUnknownCase(to.{cases[0].member}, reading);"]
    return lines


def write_if_changed(path: Path, text: str) -> None:
    """Leaves an equal file alone, which saves compiling it again."""
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def main(arguments: list[str]) -> None:
    if len(arguments) != 1:
        sys.exit(__doc__)
    schema = Schema()
    if arguments[0] == "--freeze":
        FROZEN.write_text(schema.frozen_text())
    else:
        write_if_changed(Path(arguments[0], "wire.capnp"), schema.capnp_text())
        write_if_changed(Path(arguments[0], "wire_codec.cpp"), schema.codec_text())


if __name__ == "__main__":
    main(sys.argv[1:])
