"""Real servers for tests and benchmarks: SeaweedFS, and Ray nodes in network namespaces that have no route out."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil

KEY, SECRET = "test-key-id", "test-secret-value"
_RAY = """from unittest.mock import patch
from ray.scripts.scripts import main
with patch("ray._private.node.Node.start_api_server"):
    main()"""
"""The `ray` command, without the part that looks for a cloud's metadata."""


def s3_settings(endpoint):
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "*",
    }


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        process.wait()


@contextmanager
def running(command, log, **options):
    with log.open("w") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        kill_tree(process)


@contextmanager
def s3_server(folder, address="127.0.0.1", inside=()):
    """Gives the settings of a server with an empty bucket, named `bucket`."""
    with ExitStack() as stack:
        ports = [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(8)]
    identity = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    command = [
        *(*inside, "weed", "server", "-s3", f"-dir={folder}", f"-ip={address}", f"-ip.bind={address}"),
        *(f"-s3.config={folder / 's3.json'}", "-s3.port.iceberg=0", "-master.telemetry=false"),
        *(
            "-master.volumeSizeLimitMB=500",
            "-volume.max=100",
            "-volume.minFreeSpace=0",
            "-master.raftHashicorp",
            "-master.electionTimeout=1s",
        ),
        *(f"{name}={port}" for name, port in zip(names, ports, strict=True)),
    ]
    settings = s3_settings(f"http://{address}:{ports[0]}")
    ready = """import s3fs, time
for _ in range(200):
    try:
        system = s3fs.S3FileSystem(config_kwargs={"retries": {"total_max_attempts": 1}})
        system.exists("bucket") or system.mkdir("bucket")
        system.pipe("bucket/ready", b"yes" * 1000), system.rm_file("bucket/ready"), exit()
    except Exception:
        time.sleep(0.3)
exit(1)"""
    with running(command, folder / "weed.log", cwd=folder):
        subprocess.run([*inside, sys.executable, "-c", ready], env=os.environ | settings, check=True)
        yield settings


class Hosts:
    """Two namespaces, joined by one cable. Use it with `with`; leaving kills whatever runs in them."""

    ADDRESSES = ("10.77.0.1", "10.77.0.2")
    HEAD = "10.77.0.1:6379"

    def __init__(self, folder):
        self.folder, self._names = folder, [f"shotseek-{os.getpid()}-{number}" for number in range(2)]
        self.environment = os.environ | {"RAY_USAGE_STATS_ENABLED": "0", "RAY_AUTH_MODE": "token", "no_proxy": "*"}
        self.environment["RAY_AUTH_TOKEN"] = secrets.token_hex(32)
        # A dead node is noticed in seconds, and not in half a minute.
        self.environment |= {"RAY_health_check_period_ms": "500", "RAY_health_check_initial_delay_ms": "0"}

    def __enter__(self):
        a, b = self._names
        steps = [f"netns add {a}", f"netns add {b}", f"-n {a} link add cable type veth peer name cable netns {b}"]
        for name, address in zip(self._names, self.ADDRESSES, strict=True):
            steps += [
                f"-n {name} {step}"
                for step in (f"addr add {address}/24 dev cable", "link set cable up", "link set lo up")
            ]
        for step in steps:
            subprocess.run(["ip", *step.split()], check=True)
        return self

    def __exit__(self, *_):
        for number, name in enumerate(self._names):
            self.kill(number)
            subprocess.run(["ip", "netns", "delete", name], check=True)

    def inside(self, number):
        return ["ip", "netns", "exec", self._names[number]]

    def processes(self, number):
        return list(map(int, subprocess.check_output(["ip", "netns", "pids", self._names[number]]).split()))

    def kill(self, number):
        for pid in self.processes(number):
            with suppress(psutil.NoSuchProcess):
                psutil.Process(pid).kill()

    def start_node(self, number, cores=1, before="true", **environment):
        """Node 0 is the head. `before` is a shell command, whose mounts only this node sees."""
        role = (
            ["--head", "--include-dashboard=false", f"--temp-dir={self.folder}"]
            if number == 0
            else [f"--address={self.HEAD}"]
        )
        command = [
            sys.executable,
            "-c",
            _RAY,
            "start",
            *role,
            f"--node-ip-address={self.ADDRESSES[number]}",
            f"--num-cpus={cores}",
        ]
        command += ["--num-gpus=0", "--object-store-memory=200000000"]
        log = self.folder / f"node-{time.time_ns()}.log"
        with log.open("w") as output:
            shell = [*self.inside(number), "sh", "-c", f'{before} && exec "$@"', "sh"]
            done = subprocess.run([*shell, *command], env=self.environment | environment, stdout=output, stderr=output)
        assert not done.returncode, log.read_text()
