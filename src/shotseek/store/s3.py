"""What a library needs of S3 beyond plain files: writes that succeed only if nobody else has written."""

import errno
from typing import Any

from shotseek.fs.urls import Url, retried


def _call(url: Url, method: str, **options: Any) -> Any:
    bucket, _, key = url.key.partition("/")
    return url.system.call_s3(method, Bucket=bucket, Key=key, **options)


def read_tagged(url: Url) -> tuple[bytes, str]:
    """An object, and the tag of that version of it."""
    system = url.system

    def read() -> tuple[bytes, str]:
        from fsspec.asyn import sync

        answer = _call(url, "get_object")
        return sync(system.loop, answer["Body"].read), answer["ETag"]

    return retried(read)


def swap(url: Url, content: bytes, tag: str | None) -> str | None:
    """Replace the version with this tag, or with no tag make the object. Gives the new tag, or `None` on a conflict.

    The content must be unique: a write whose answer was lost is recognised by it.
    """

    def write() -> str | None:
        try:
            return str(
                _call(url, "put_object", Body=content, **{"IfMatch": tag} if tag else {"IfNoneMatch": "*"})["ETag"]
            )
        except OSError as error:
            answer = getattr(error.__cause__, "response", {})
            if answer.get("Error", {}).get("Code") in ("PreconditionFailed", "412", "NoSuchKey"):
                return None
            raise

    try:
        if written := retried(write):
            return written
    except FileNotFoundError:
        raise OSError(errno.ENOENT, "its bucket does not exist") from None
    try:
        found, tag = read_tagged(url)
    except FileNotFoundError:
        return None
    return tag if found == content else None


def lance_options(url: Url) -> dict[str, str]:
    """Lance finds the same credentials by itself, but not an endpoint that a profile names."""
    client = url.system.s3.meta
    if ".amazonaws.com" in client.endpoint_url:
        return {}
    plain = str(client.endpoint_url.startswith("http://")).lower()
    return {"aws_endpoint": client.endpoint_url, "aws_region": client.region_name or "us-east-1", "allow_http": plain}
