"""Run tasks on Ray. Each of its workers hands them to a worker process of ours, so faults look as they do locally."""

import logging
import os
import pickle
import secrets
import socket
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import xxhash

from shotseek.errors import AccessError, ClusterError, ShotseekError, UsageError, import_extra
from shotseek.fs.paths import check_exists, locate
from shotseek.workers.executor import Call, Task
from shotseek.workers.pool import Pool, default_workers

LOCAL = "local"
_RETRIES = 5
_CONNECT_SECONDS = 20
_TOKEN = secrets.token_hex(32)


@cache
def release() -> str:
    """Tasks are pickled, so every node must have the very same code."""
    digest = xxhash.xxh32()
    for path in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_text(encoding="utf-8").encode())
    return f"{version('shotseek')} ({digest.hexdigest()})"


@dataclass(frozen=True)
class _Sealed:
    """A task, and then its result, that Ray's worker passes on unopened, and so without importing what they need."""

    subject: str | None
    content: bytes

    def run(self) -> bytes:
        return pickle.dumps(pickle.loads(self.content).run(), pickle.HIGHEST_PROTOCOL)


@cache
def _own_pool(preparation: bytes) -> Pool:
    pool = _only_pool()
    pool.submit(_Sealed(None, preparation)).result()
    return pool


@cache
def _only_pool() -> Pool:
    return Pool(1)


def run_here(preparation: bytes, subject: str | None, content: bytes) -> bytes | ShotseekError:
    """On a node, which may have joined since the run began."""
    try:
        result: bytes = _own_pool(preparation).submit(_Sealed(subject, content)).result()
    except ShotseekError as error:
        return error
    return result


def _look_at(paths: list[str]) -> None:
    for path in paths:
        check_exists(locate(path))


def _remote_function(ray: Any) -> Any:
    """It is defined here so that Ray sends its code, and it can tell what a node lacks."""
    expected = release()

    def shotseek(*arguments: Any) -> Any:
        try:
            from shotseek.workers import cluster

            found = cluster.release()
        except ImportError:
            found = "not installed"
        if found != expected:
            return f"shotseek is {expected} here, but {found} on the node {socket.gethostname()}: install the same one"
        return cluster.run_here(*arguments)

    # By default Ray tries the driver's node first, and the others then wait for work two fifths of the time.
    return ray.remote(num_cpus=1, max_retries=_RETRIES, scheduling_strategy="SPREAD")(shotseek)


class Cluster:
    """An executor. A private instance starts when there is work for it."""

    def __init__(self, address: str, workers: int | None) -> None:
        self._address, self._workers = address.strip(), workers
        self._ending = ExitStack()
        self._ray: Any = None
        self._function: Any = None
        self._preparation = pickle.dumps(Call(_look_at, ([],)))
        self._cores = (0.0, 1)
        if self._address.lower() != LOCAL:
            if workers:
                raise UsageError("a cluster uses all its cores: give workers only without Ray, or with local")
            self._start()

    def _start(self) -> Any:
        if self._ray:
            return self._ray
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        ray, private = import_extra("ray", "cluster"), self._address.lower() == LOCAL
        if not ray.is_initialized():
            self._start_private(ray) if private else self._connect(ray)
            self._ending.callback(ray.shutdown)
        self._ray, self._function = ray, _remote_function(ray)
        return ray

    def _start_private(self, ray: Any) -> None:
        # Either would otherwise listen on the outward address: Ray's processes, and this one, which has read its own.
        settings = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN", _TOKEN),
        }
        self._ending.enter_context(patch.dict(os.environ, settings))
        self._ending.enter_context(patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False))
        scratch = self._ending.enter_context(tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True))
        try:
            # Ray's API server asks the clouds' metadata addresses who it runs on, even with usage statistics off.
            # And Lance warns of any fork, though Ray's only start other programs.
            with patch("ray._private.node.Node.start_api_server"), warnings.catch_warnings(action="ignore"):
                ray.init(
                    LOCAL,
                    num_cpus=self._workers or default_workers(),
                    num_gpus=0,
                    object_store_memory=300_000_000,
                    include_dashboard=False,
                    log_to_driver=False,
                    logging_level=logging.ERROR,
                    _temp_dir=scratch,
                )
        except Exception as error:
            raise ClusterError(f"Ray could not be started: {_gist(error)}") from error

    def _connect(self, ray: Any) -> None:
        """Left to itself, Ray goes on trying for many minutes."""
        address, outcome = self._address, Future[None]()
        if address != "auto":
            try:
                parts = urlsplit(address if "://" in address else f"//{address}")
                socket.create_connection((parts.hostname or "", parts.port or int("no port")), 5).close()
            except ValueError:
                raise UsageError(f"a Ray address is HOST:PORT, auto or local, not {address!r}") from None
            except OSError as error:
                raise ClusterError(f"no Ray cluster answers at {address}: {error.strerror or error}") from error

        def connect() -> None:
            try:
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
                outcome.set_result(None)
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=connect, daemon=True).start()
        try:
            outcome.result(_CONNECT_SECONDS)
        except Exception as error:
            cause = _gist(error) or "it does not answer as Ray does, or this machine is none of its nodes"
            raise ClusterError(f"the Ray cluster at {address} cannot be used: {cause}") from error

    @property
    def size(self) -> int:
        """It follows the nodes that come and go."""
        if time.monotonic() - self._cores[0] > 5:
            self._cores = time.monotonic(), max(1, int(self._start().cluster_resources().get("CPU", 0)))
        return self._cores[1]

    def prepare(self, job: Callable[[], object], paths: list[str]) -> None:
        nodes = [node for node in self._start().nodes() if node["Alive"] and node["Resources"].get("CPU")]
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        if not nodes:
            logging.getLogger(__name__).warning("The cluster has no cores yet, so the work waits for a node")
        self._preparation = pickle.dumps(Call(job, ()))
        pinned = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes)
        checks = [self._submit(Call(_look_at, (paths,)), scheduling_strategy=strategy) for strategy in pinned]
        for node, check in zip(nodes, checks, strict=True):
            try:
                check.result()
            except AccessError as error:
                with suppress(OSError):  # A file that has gone for everyone is not the cluster's fault.
                    _look_at([str(error.path)] if str(error.path) in paths else [])
                    advice = "every node needs the videos at the same path or URL, and its own credentials"
                    raise ClusterError(f"the node {node['NodeManagerAddress']} cannot see {error}: {advice}") from error

    def submit(self, task: Task) -> Future[Any]:
        self._start()
        return self._submit(task)

    def _submit(self, task: Task, **options: object) -> Future[Any]:
        function = self._function.options(**options) if options else self._function
        reference, outcome = function.remote(self._preparation, task.subject, pickle.dumps(task)), Future[Any]()

        def finish(done: Future[Any], _keep: object = reference) -> None:
            result = done.exception() or done.result()
            if isinstance(result, bytes):
                outcome.set_result(pickle.loads(result))
            elif isinstance(result, ShotseekError | str):
                outcome.set_exception(ClusterError(result) if isinstance(result, str) else result)
            else:
                lost = f"the cluster kept losing its worker ({type(result).__name__})"
                outcome.set_exception(AccessError(task.subject, lost) if task.subject else ClusterError(lost))

        reference.future().add_done_callback(finish)
        return outcome

    def close(self) -> None:
        self._ending.close()


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:400]
