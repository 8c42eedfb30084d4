"""The numbers and types that Substrate's clients were generated with, and the health service."""
import unittest

from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from client import FILES, METHODS, PACKAGE, Case, rpc

MESSAGES = {
    "Template": "1 name, 2 atespace",
    "Environment": "1 id, 2 atespace, 3 template Template, 4 status EnvironmentStatus",
    "CreateEnvironmentRequest": "1 id, 2 atespace, 3 template Template",
    "CreateEnvironmentResponse": "1 environment Environment",
    "GetEnvironmentRequest": "1 id, 2 atespace",
    "GetEnvironmentResponse": "1 environment Environment",
    "ListEnvironmentsRequest":
        "1 atespace, 2 page_size int32, 3 page_token, 4 statuses repeated EnvironmentStatus",
    "ListEnvironmentsResponse": "1 environments repeated Environment, 2 next_page_token",
    "SuspendEnvironmentRequest": "1 id, 2 atespace",
    "SuspendEnvironmentResponse": "",
    "DeleteEnvironmentRequest": "1 id, 2 atespace",
    "DeleteEnvironmentResponse": "",
    "Process": "1 process_id, 2 command repeated, 3 pid int32, 4 state ProcessState, "
        "5 exit_code int32, 6 started_at Timestamp, 7 finished_at Timestamp, 8 timed_out bool",
    "TerminalSize": "1 rows uint32, 2 cols uint32",
    "StartProcessRequest": "1 command repeated, 2 cwd, 3 env repeated EnvEntry, 4 stdin bool, "
        "5 timeout Duration, 6 tty TerminalSize, 7 request_id",
    "GetProcessRequest": "1 process_id",
    "StreamProcessOutputRequest":
        "1 process_id, 2 stdout_offset int64, 3 stderr_offset int64, 4 follow bool",
    "ProcessOutput": "1 stdout bytes, 2 stderr bytes, 3 exit Process",
    "WriteProcessInputRequest": "1 process_id, 2 data bytes, 3 close bool",
    "WriteProcessInputResponse": "1 bytes_written int64",
    "SignalProcessRequest": "1 process_id, 2 signal Signal",
    "ResizeProcessRequest": "1 process_id, 2 rows uint32, 3 cols uint32",
    "ResizeProcessResponse": "",
    "ReadFileRequest": "1 path, 2 mode uint32",
    "ReadFileResponse": "1 chunk bytes",
    "WriteFileRequest": "1 path, 2 mode uint32, 3 seek_offset int64, 4 chunk bytes",
    "WriteFileResponse": "1 bytes_written int64",
    "Timestamp": "1 seconds int64, 2 nanos int32",
    "Duration": "1 seconds int64, 2 nanos int32",
}
# In the order of their numbers, from 0.
ENUMS = {
    "ENVIRONMENT_STATUS_":
        "UNSPECIFIED RESUMING RUNNING SUSPENDING SUSPENDED PAUSING PAUSED CRASHED DELETING",
    "PROCESS_STATE_": "UNSPECIFIED RUNNING EXITED",
    "SIGNAL_": "UNSPECIFIED HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM - "
        "CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO - SYS",
}
SERVICES = {
    "EnvironmentService": "CreateEnvironment GetEnvironment ListEnvironments SuspendEnvironment "
        "DeleteEnvironment",
    "ProcessService": "StartProcess GetProcess StreamProcessOutput> >WriteProcessInput "
        "SignalProcess ResizeProcess",
    "FileSystemService": "ReadFile> >WriteFile",
}
OURS = [file for file in FILES if not file.package.startswith("grpc.")]


def describe(field):
    kind = field.type_name.split(".")[-1] or FieldDescriptorProto.Type.Name(field.type)[5:].lower()
    words = [str(field.number), field.name, "repeated" * (field.label == field.LABEL_REPEATED), kind]
    return " ".join(word for word in words if word not in ("", "string"))


class Wire(Case):
    def test_messages(self):
        self.assertEqual({message.name: ", ".join(map(describe, message.field))
                          for file in OURS for message in file.message_type}, MESSAGES)

    def test_enums(self):
        self.assertEqual({value.name: value.number
                          for file in OURS for enum in file.enum_type for value in enum.value},
                         {prefix + name: number for prefix, names in ENUMS.items()
                          for number, name in enumerate(names.split()) if name != "-"})

    def test_methods(self):
        self.assertEqual({">" * method.client_streaming + name + ">" * method.server_streaming: service
                          for name, (service, method) in METHODS.items() if PACKAGE in service},
                         {name: f"{PACKAGE}.{service}" for service, names in SERVICES.items()
                          for name in names.split()})

    def test_health(self):
        for service in "", f"{PACKAGE}.ProcessService":
            reply = rpc("Check", {"service": service}, token=None)
            self.assertEqual(reply.SerializeToString(), b"\x08\x01")
        self.refused("NOT_FOUND", "unknown service", "Check", {"service": "other"})
        for service, status in ("", 1), ("other", 3):
            watch = rpc("Watch", {"service": service})
            self.assertEqual(next(watch).status, status)
            self.assertTrue(watch.cancel())


unittest.main()
