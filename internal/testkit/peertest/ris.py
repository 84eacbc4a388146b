"""The other end of HL7 for the tests. PyPI's hl7 carries and reads each message, and hl7apy validates it.

ris.py serve PORT FOLDER   appends each message to FOLDER/messages, and answers as FOLDER/answer says
ris.py send PORT FILE      sends the messages in FILE, which NULs part, and prints each answer

For TLS, add the files of an authority, a certificate and its key.
"""

import asyncio
import json
import pathlib
import re
import ssl
import sys

import hl7
import hl7.mllp
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message


def read(block):
    text = block.decode("latin-1")
    if text.split("\r")[0].split("|")[17] != "8859/1":
        text = block.decode("utf-8")
    message, fields, seen = hl7.parse(text), {}, []
    for segment in message:
        name = str(segment[0])
        seen.append(name)
        name += str(seen.count(name)) if name == "OBX" else ""
        for number, field in enumerate(segment):
            if number < (3 if name == "MSH" else 1):
                continue
            for r, repetition in enumerate(str(field).split("~")):
                for c, component in enumerate(repetition.split("^")):
                    for s, part in enumerate(component.split("&")):
                        key = f"{name}-{number}" + "~" * r + (f".{c + 1}" if c + s else "") + (f".{s + 1}" if s else "")
                        if part:
                            fields[key] = message.unescape(part, {".br": "\n"})
    fields["segments"] = " ".join(seen)
    # hl7apy holds OBX-5 of any type to the 199 characters of a string, so it gets the start of a report and a PDF.
    start = re.sub(r"(\^Base64\^[^|]{100}|\|FT\|[^|]*\|[^|]*\|[^|]{0,150} )[^|]*", r"\1", text)
    try:
        parse_message(start, validation_level=VALIDATION_LEVEL.STRICT).validate()
    except Exception as fault:
        fields["invalid"] = repr(fault)[:500]
    return message, fields


def context(purpose):
    if len(sys.argv) < 7:
        return None
    tls = ssl.create_default_context(purpose, cafile=sys.argv[4])
    tls.load_cert_chain(sys.argv[5], sys.argv[6])
    tls.verify_mode = ssl.CERT_REQUIRED
    return tls


async def receive(reader, writer):
    folder = pathlib.Path(sys.argv[3])
    try:
        while True:
            message, fields = read(await reader.readblock())
            code, _, text = (folder / "answer").read_text().partition(" ")
            if "OBX1-5" not in fields:
                code, text = "AE", "no study"
            with open(folder / "messages", "a") as out:
                print(json.dumps(fields | {"answer": code}), file=out)
            if code == "none":
                break
            ack = message.create_ack("AA" if code == "other" else code)
            if code == "other":
                ack["MSA.F2"] = "another"
            writer.writeblock((str(ack).rstrip("\r") + (f"\rERR|||207|E||||{text}" if text else "") + "\r").encode())
            await writer.drain()
            if code == "other":
                break
    except (asyncio.IncompleteReadError, OSError):
        pass
    writer.close()


async def serve():
    tls = context(ssl.Purpose.CLIENT_AUTH)
    server = await hl7.mllp.start_hl7_server(receive, "127.0.0.1", int(sys.argv[2]), limit=1 << 26, ssl=tls)
    await server.serve_forever()


async def send():
    tls = context(ssl.Purpose.SERVER_AUTH)
    reader, writer = await hl7.mllp.open_hl7_connection("127.0.0.1", int(sys.argv[2]), ssl=tls)
    for block in pathlib.Path(sys.argv[3]).read_bytes().split(b"\0"):
        writer.writeblock(block)
        await writer.drain()
        print(json.dumps(read(await reader.readblock())[1]))


asyncio.run(serve() if sys.argv[1] == "serve" else send())
