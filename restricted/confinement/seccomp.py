"""A seccomp allow-list, assembled here since libseccomp may be absent. Any other call fails with EPERM."""

import ctypes
import errno
import os
import struct
import sys

from restricted.confinement import kernel

# Each call's number on x86_64 and on aarch64, which lacks the oldest ones.
_TO_COMPUTE: dict[str, tuple[int, int | None]] = {
    "brk": (12, 214),
    "clock_getres": (229, 114),
    "clock_gettime": (228, 113),
    "clock_nanosleep": (230, 115),
    "close": (3, 57),
    "exit": (60, 93),
    "exit_group": (231, 94),
    "fstat": (5, 80),
    "futex": (202, 98),
    "getdents64": (217, 61),
    "getpid": (39, 172),
    "getrandom": (318, 278),
    "gettid": (186, 178),
    "gettimeofday": (96, 169),
    "lseek": (8, 62),
    "lstat": (6, None),
    "madvise": (28, 233),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "mremap": (25, 216),
    "munmap": (11, 215),
    "nanosleep": (35, 101),
    "newfstatat": (262, 79),
    "open": (2, None),
    "openat": (257, 56),
    "pread64": (17, 67),
    "read": (0, 63),
    "restart_syscall": (219, 128),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "sched_yield": (24, 124),
    "stat": (4, None),
    "statx": (332, 291),
    "time": (201, None),
    "write": (1, 64),
}
_TO_SUPERVISE: dict[str, tuple[int, int | None]] = {
    "clone": (56, 220),
    "close_range": (436, 436),
    "fork": (57, None),
    "getppid": (110, 173),
    "getrlimit": (97, 163),
    "kill": (62, 129),
    "landlock_add_rule": (445, 445),
    "landlock_create_ruleset": (444, 444),
    "landlock_restrict_self": (446, 446),
    "pipe": (22, None),
    "pipe2": (293, 59),
    "poll": (7, None),
    "ppoll": (271, 73),
    "prctl": (157, 167),
    "prlimit64": (302, 261),
    "recvfrom": (45, 207),
    "sendto": (44, 206),
    "set_robust_list": (273, 99),
    "set_tid_address": (218, 96),
    "setrlimit": (160, 164),
    "wait4": (61, 260),
}
NUMBERS = _TO_COMPUTE | _TO_SUPERVISE

WORKER = frozenset(_TO_COMPUTE)
AGENT = frozenset(NUMBERS)

# The column of `NUMBERS`, and the kernel's AUDIT_ARCH constant.
_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
_MACHINE = os.uname().machine  # Read now, since a confined agent cannot.

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_NEW_NAMESPACES = 0x7E020000
# Calls that are allowed only while an argument, given by position, has none of these bits.
_FORBIDDEN_BITS = {"open": (1, _WRITING), "openat": (2, _WRITING), "clone": (0, _NEW_NAMESPACES)}
# Shared memory stays allocated while any page of it is mapped, which would be a way round the limit on address space.
_MAP_SHARED = 1
_FORBIDDEN_TO_WORKERS = _FORBIDDEN_BITS | {"mmap": (3, _MAP_SHARED)}

_MODE_FILTER = 2
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_ALLOW, _DENY, _KILL = 0x7FFF0000, 0x00050000 | errno.EPERM, 0x80000000
_INSTRUCTION = struct.Struct("HBBI")


def available() -> bool:
    if sys.platform != "linux" or _MACHINE not in _MACHINES or sys.maxsize < 2**32:
        return False
    try:
        kernel.prctl(kernel.PR_SET_SECCOMP, _MODE_FILTER, None)
    except OSError as error:
        return error.errno == errno.EFAULT  # The kernel went as far as to look for the filter.
    return False


def restrict(allowed: frozenset[str]) -> None:
    code = _assemble(allowed, _MACHINE)
    buffer = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // _INSTRUCTION.size, ctypes.addressof(buffer))
    kernel.prctl(kernel.PR_SET_SECCOMP, _MODE_FILTER, program)


def _assemble(allowed: frozenset[str], machine: str) -> bytes:
    """Classic BPF. An instruction is an operation, how many to skip if true and if false, and a constant."""
    column, architecture = _MACHINES[machine]
    forbidden = _FORBIDDEN_TO_WORKERS if allowed == WORKER else _FORBIDDEN_BITS
    allow, deny = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _DENY)
    code = [
        (_LOAD, 0, 0, _ARCHITECTURE_AT),
        (_JUMP_IF_EQUAL, 1, 0, architecture),
        (_RETURN, 0, 0, _KILL),  # The 32-bit entry numbers its calls differently.
        (_LOAD, 0, 0, _NUMBER_AT),
    ]
    for name in sorted(allowed):
        number = NUMBERS[name][column]
        if number is None:
            continue
        verdict = [allow]
        if name in forbidden:
            argument, bits = forbidden[name]
            verdict = [(_LOAD, 0, 0, _ARGUMENTS_AT + 8 * argument), (_JUMP_IF_ANY_BIT, 0, 1, bits), deny, allow]
        code += [(_JUMP_IF_EQUAL, 0, len(verdict), number), *verdict]
    return b"".join(_INSTRUCTION.pack(*instruction) for instruction in (*code, deny))
