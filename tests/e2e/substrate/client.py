"""A grpcio client for the server in SANDBAR_URL. It learns the messages by reflection."""
import json
import os
import time
import unittest
import urllib.request

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, wrappers_pb2

URL = os.environ["SANDBAR_URL"]
TOKEN = os.environ["SANDBAR_TOKEN"]
PACKAGE = "ateenv.v1alpha"
SERVICES = ["EnvironmentService", "ProcessService", "FileSystemService"]
PATIENCE = 120
INT64_MAX = 2**63 - 1
RUNNING, EXITED = 1, 2
SIGKILL, SIGTERM = 9, 15

OPTIONS = [("grpc.enable_http_proxy", 0), ("grpc.initial_reconnect_backoff_ms", 100),
           ("grpc.max_reconnect_backoff_ms", 200)]
channel = grpc.insecure_channel(URL.removeprefix("http://"), OPTIONS)


def metadata(env="box", atespace=None, token=TOKEN):
    pairs = {"authorization": token and f"Bearer {token}", "x-env-id": env,
             "x-env-atespace": atespace}
    return [(name, value) for name, value in pairs.items() if value]


def reflected_files():
    ask = channel.stream_stream("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    symbols = [f"{PACKAGE}.{name}".encode() for name in SERVICES[:2]] + [b"grpc.health.v1.Health"]
    questions = (b"\x22" + bytes([len(symbol)]) + symbol for symbol in symbols)
    for answer in ask(questions, metadata=metadata(), timeout=PATIENCE):
        # Field 4 holds the files in its field 1, which is also how a FileDescriptorSet has them.
        (files,) = (field.data for field in wrappers_pb2.BytesValue.FromString(answer).UnknownFields()
                    if field.field_number == 4)
        yield from reversed(descriptor_pb2.FileDescriptorSet.FromString(files).file)


FILES = list(reflected_files())
pool = descriptor_pool.DescriptorPool()
for file in FILES:
    pool.Add(file)
factory = message_factory.MessageFactory(pool)
METHODS = {method.name: (f"{file.package}.{service.name}", method)
           for file in FILES for service in file.service for method in service.method}


def rpc(name, request=None, timeout=PATIENCE, wait=False, future=False, **where):
    """Takes a dict, or for a client stream an iterable of them. A server stream is an iterator."""
    service, method = METHODS[name]
    request_type, reply_type = (factory.GetPrototype(pool.FindMessageTypeByName(type_name[1:]))
                                for type_name in (method.input_type, method.output_type))
    shape = "_".join("stream" if streams else "unary"
                     for streams in (method.client_streaming, method.server_streaming))
    call = getattr(channel, shape)(f"/{service}/{name}", request_type.SerializeToString,
                                   reply_type.FromString)
    message = ((request_type(**fields) for fields in request) if method.client_streaming
               else request_type(**(request or {})))
    return (call.future if future else call)(message, metadata=metadata(**where), timeout=timeout,
                                             wait_for_ready=wait)


def rest(method, path, body=None):
    data = json.dumps(body).encode() if isinstance(body, dict) else body
    request = urllib.request.Request(URL + path, data, {"Authorization": f"Bearer {TOKEN}"},
                                     method=method)
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply) if "/json" in reply.headers.get("Content-Type", "") else reply.read()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "it never became true"
        time.sleep(0.01)


def start(script, where=None, **fields):
    request = {"command": ["sh", "-c", script], **fields}
    return rpc("StartProcess", request, **(where or {})).process_id


def follow(process, where=None, **fields):
    return rpc("StreamProcessOutput", {"process_id": process, "follow": True, **fields},
               **(where or {}))


def collect(messages):
    """Gives stdout, stderr and the exit, and checks what Substrate's clients rely on."""
    streams = {"stdout": bytearray(), "stderr": bytearray()}
    last = None
    for message in messages:
        kind = message.WhichOneof("output")
        assert kind is not None and last is None
        if kind == "exit":
            last = message.exit
        else:
            assert 0 < len(getattr(message, kind)) <= 65536
            streams[kind] += getattr(message, kind)
    return bytes(streams["stdout"]), bytes(streams["stderr"]), last


def run(script, where=None, **fields):
    return collect(follow(start(script, where, **fields), where))


def read_file(path, **fields):
    return b"".join(reply.chunk for reply in rpc("ReadFile", {"path": path, **fields}))


class Case(unittest.TestCase):
    maxDiff = None

    def refused(self, code, mention, name, request=None, **options):
        with self.assertRaises(grpc.RpcError, msg=name) as caught:
            reply = rpc(name, request, **options)
            if METHODS[name][1].server_streaming:
                list(reply)
        self.assertEqual(caught.exception.code().name, code, (name, caught.exception.details()))
        self.assertIn(mention, caught.exception.details())
        return caught.exception.details()
