"""Builds a test's images in the working directory: images.py FUNCTION [ARGUMENT...]"""

import gzip
import hashlib
import http.server
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile

ARCHITECTURE = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
MEDIA = "application/vnd.oci.image."
MODIFIED = 1_000_000_000


def entry(name, content=b"", **members):
    info = tarfile.TarInfo(name)
    info.size, info.mtime = len(content), MODIFIED
    for member, value in members.items():
        setattr(info, member, value)
    return info, content


def directory(name, mode=0o755, **members):
    return entry(name, type=tarfile.DIRTYPE, mode=mode, **members)


def symlink(name, target):
    return entry(name, type=tarfile.SYMTYPE, linkname=target)


def hard_link(name, target, **members):
    return entry(name, type=tarfile.LNKTYPE, linkname=target, **members)


def archive(*entries):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as tar:
        for info, content in entries:
            tar.addfile(info, io.BytesIO(content))
    return out.getvalue()


def write(path, content):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "wb") as file:
        file.write(content)


def system():
    program = shutil.which("busybox")
    names = subprocess.check_output([program, "--list"], text=True).split()
    with open(program, "rb") as file:
        entries = [symlink("bin", "usr/bin"), entry("usr/bin/busybox", file.read(), mode=0o755)]
    return entries + [symlink(f"usr/bin/{name}", "busybox") for name in names if name != "busybox"]


def busybox(path, version="1"):
    write(path, archive(
        *system(),
        entry("version", version.encode()),
        directory("srv", 0o555),
        entry("srv/owned", b"owned", uid=33, gid=50, mode=0o4750),
        hard_link("srv/again", "srv/owned"),
        hard_link("srv/owned", "srv/owned"),
        entry("srv/null", type=tarfile.CHRTYPE, devmajor=1, devminor=3, mode=0o666),
    ))


def escaping(outside):
    """Each of these archives aims at the directory `outside`, which holds the file `kept`."""
    up = "../" * 20 + outside.lstrip("/")
    inside = directory(outside)
    cases = {
        "dots": [entry(f"{up}/new"), entry(f"{up}/kept", b"changed")],
        "absolute": [entry(f"{outside}/new"), entry(f"{outside}/kept", b"changed")],
        "through": [inside, symlink("a", outside), entry("a/new"), symlink("b", up), entry("b/kept")],
        "onto": [symlink("a", f"{outside}/kept"), entry("a", b"changed", mode=0o777),
                 symlink("b", outside), directory("b", 0o777, uid=7)],
        "linked-link": [symlink("a", f"{outside}/kept"), hard_link("b", "a", mode=0o777)],
        "mount-points": [symlink(name, f"/oldroot{outside}")
                         for name in ("etc", "dev", "proc", "run", "root", "workspace", "tmp")],
        "hard": [hard_link("a", f"{up}/kept"), entry("a", b"changed")],
        "hard-through": [symlink("a", outside), hard_link("b", "a/kept")],
    }
    for name, entries in cases.items():
        write(f"{name}.tar", archive(*system(), *entries))
    layers = [archive(*system(), inside, symlink("a", outside)),
              archive(entry("a/.wh.kept"), entry("a/.wh..wh..opq"))]
    index("whiteouts", manifest("whiteouts", layers))
    index("whiteout-of-dots", manifest("whiteout-of-dots", [archive(*system(), entry(".wh..."))]))


def blob(layout, kind, content):
    if isinstance(content, dict):
        content = json.dumps(content).encode()
    digest = hashlib.sha256(content).hexdigest()
    write(f"{layout}/blobs/sha256/{digest}", content)
    return {"mediaType": MEDIA + kind, "digest": f"sha256:{digest}", "size": len(content)}


def manifest(layout, layers, env=(), architecture=ARCHITECTURE):
    platform = {"os": "linux", "architecture": architecture}
    ids = [f"sha256:{hashlib.sha256(layer).hexdigest()}" for layer in layers]
    config = {**platform, "config": {"Env": env}, "rootfs": {"type": "layers", "diff_ids": ids}}
    return {"platform": platform, **blob(layout, "manifest.v1+json", {
        "schemaVersion": 2,
        "mediaType": MEDIA + "manifest.v1+json",
        "config": blob(layout, "config.v1+json", config),
        "layers": [blob(layout, "layer.v1.tar+gzip", gzip.compress(layer, 1)) for layer in layers],
    })}


def tagged(tag, descriptor):
    return {**descriptor, "annotations": {"org.opencontainers.image.ref.name": tag}}


def index(layout, *manifests):
    write(f"{layout}/oci-layout", b'{"imageLayoutVersion":"1.0.0"}')
    write(f"{layout}/index.json", json.dumps({"schemaVersion": 2, "manifests": manifests}).encode())


def layered(layout, version="1"):
    """The tag `both` is for two platforms, and `foreign` is not for this one."""
    lower = archive(*system(), *(entry(f"t/{name}") for name in (
        "kept", "gone", "tree/deep/gone", "opaque/gone", "opaque/both/gone", "was-dir/gone", "was-file")))
    upper = archive(
        entry("t/.wh.gone"), entry("t/.wh.tree"),
        entry("t/opaque/both/before"), entry("t/opaque/.wh..wh..opq"), entry("t/opaque/later"),
        entry("t/was-dir"), directory("t/was-file"), entry("t/was-file/new"),
        hard_link("t/linked", "t/kept"), entry("bin/added"), entry("version", version.encode()))
    env = ["PATH=/opt/bin:/usr/bin", "GREETING=a=b c", "OVERRIDDEN=image"]
    foreign = manifest(layout, [lower], architecture="mips64le")
    both = blob(layout, "index.v1+json", {
        "schemaVersion": 2,
        "mediaType": MEDIA + "index.v1+json",
        "manifests": [foreign, manifest(layout, [lower, upper], env)],
    })
    del foreign["platform"]
    index(layout, tagged("both", both), tagged("foreign", foreign))


def repository():
    """Builds packages with a group and a setgid directory, serves them, and prints the URL."""
    listing = ""
    os.mkdir("repository")
    for name in ("by-apt", "by-dpkg"):
        control = (f"Package: {name}\nVersion: 1\nArchitecture: all\n"
                   "Maintainer: Test <test@example.com>\nDescription: a test\n")
        script = (f"#!/bin/sh -e\ngroupadd -r {name}\n"
                  f"mkdir /var/lib/{name}\nchgrp {name} /var/lib/{name}\nchmod 2775 /var/lib/{name}\n")
        write("debian-binary", b"2.0\n")
        write("control.tar", archive(entry("./control", control.encode()),
                                     entry("./postinst", script.encode(), mode=0o755)))
        write("data.tar", archive(entry(f"./usr/bin/{name}", f"#!/bin/sh\necho {name}\n".encode(),
                                        mode=0o755, gid=50, gname="staff")))
        path = f"repository/{name}.deb"
        subprocess.check_call(["ar", "rc", path, "debian-binary", "control.tar", "data.tar"])
        with open(path, "rb") as file:
            package = file.read()
        listing += (f"{control}Filename: {name}.deb\nSize: {len(package)}\n"
                    f"SHA256: {hashlib.sha256(package).hexdigest()}\n\n")
    write("repository/Packages", listing.encode())
    os.chdir("repository")
    server = http.server.ThreadingHTTPServer(("127.0.0.2", 0), http.server.SimpleHTTPRequestHandler)
    print(f"http://127.0.0.2:{server.server_port}/", flush=True)
    server.serve_forever()


globals()[sys.argv[1]](*sys.argv[2:])
