"""usage: tree.py make SEED | describe | churn OUTSIDE, in the directory that is meant."""

import hashlib
import os
import random
import stat
import sys

NAMES = [b"plain", b"-", b" ", b"new\nline", b"\xff\xfe", b"...", b"links", b"l" * 250, b"\\*"]
MODES = [0o644, 0o755, 0o444, 0o600, 0o200, 0, 0o1777, 0o555, 0o111]
DEPTH = 1500


def write_file(path, chance):
    with open(path, "wb") as file:
        for _ in range(chance.randrange(4)):
            file.seek(chance.choice([0, 0, 1 << 20, 1 << 32]), os.SEEK_CUR)
            file.write(chance.randbytes(chance.choice([1, 4096, 70000])))
        file.truncate(file.tell() + chance.choice([0, 0, 1 << 24]))


def make(seed):
    chance = random.Random(int(seed))
    directories, leaves = [b"."], []
    for number in range(300):
        path = chance.choice(directories) + b"/" + chance.choice(NAMES) + b"%d" % number
        kind = chance.choice("ddfffhhlp")
        if kind == "d" and len(path) < 2000:
            os.mkdir(path)
            directories.append(path)
            continue
        if kind == "h" and leaves:
            os.link(chance.choice(leaves), path, follow_symlinks=False)
        elif kind == "l":
            os.symlink(chance.choice([b"/etc", b"/etc/shadow", b"../../..", b"x" * 4000]), path)
        elif kind == "p":
            os.mkfifo(path)
        else:
            write_file(path, chance)
        leaves.append(path)
    for path in leaves + directories[1:]:
        if (os.path.isfile(path) or os.path.isdir(path)) and not os.path.islink(path):
            os.setxattr(path, b"user." + chance.choice(NAMES[:5]), chance.randbytes(20))
        os.utime(path, ns=(0, chance.randrange(1 << 60)), follow_symlinks=False)
    for path in leaves + directories[:0:-1]:
        if not os.path.islink(path):
            os.chmod(path, chance.choice(MODES))
    for _ in range(DEPTH):
        os.mkdir("deep")
        os.chdir("deep")
    write_file("bottom", chance)


def describe_content(name):
    """Covers where the holes are."""
    digest = hashlib.sha256()
    with open(name, "rb", buffering=0) as file:
        end = 0
        try:
            while True:
                start = file.seek(end, os.SEEK_DATA)
                end = file.seek(start, os.SEEK_HOLE)
                digest.update(b"%d" % start + os.pread(file.fileno(), end - start, start))
        except OSError:
            return digest.hexdigest()


def describe():
    owner = os.stat(".").st_uid
    inodes = {}
    pending = [sorted(os.listdir(b"."))]
    while pending:
        if not pending[-1]:
            pending.pop()
            os.chdir("..")
            continue
        name = pending[-1].pop()
        status = os.lstat(name)
        facts = [len(pending), name, oct(status.st_mode), status.st_mtime_ns]
        facts += [status.st_uid - owner, status.st_gid - owner]
        facts += [inodes.setdefault(status.st_ino, len(inodes)), status.st_nlink]
        for key in sorted(os.listxattr(name, follow_symlinks=False)):
            facts += [key, os.getxattr(name, key, follow_symlinks=False)]
        if stat.S_ISLNK(status.st_mode):
            facts.append(os.readlink(name)[:50])
        elif stat.S_ISREG(status.st_mode):
            facts += [status.st_size, describe_content(name)]
        elif stat.S_ISDIR(status.st_mode):
            os.chdir(name)
            pending.append(sorted(os.listdir(b".")))
        print(ascii(facts))


def churn(outside):
    """Until it is killed, each name keeps becoming a directory, a file, a link or a FIFO."""
    names = [str(number) for number in range(40)]
    for name in names[:10]:
        os.makedirs(name + "/inner")
    for name in names[10:20]:
        open(name, "w").close()
    for name in names[20:30]:
        os.symlink(outside + ("/secret" if int(name) % 2 else ""), name)
    for name in names[30:]:
        os.mkfifo(name)
    print("churning", flush=True)
    chance = random.Random(1)
    for _ in range(5_000_000):
        one, other = chance.sample(names, 2)
        os.rename(one, "aside")
        os.rename(other, one)
        os.rename("aside", other)


{"make": make, "describe": describe, "churn": churn}[sys.argv[1]](*sys.argv[2:])
