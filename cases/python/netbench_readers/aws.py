"""The user's AWS settings, from the variables and files that AWS's own tools read."""

from __future__ import annotations

import configparser
import os

# Each tells botocore and tensorstore of a source of credentials.
CREDENTIAL_VARIABLES = (
    "AWS_ACCESS_KEY_ID",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)
CREDENTIAL_SETTINGS = (
    "aws_access_key_id",
    "credential_process",
    "login_session",
    "role_arn",
    "sso_session",
    "sso_start_url",
)
KEY_NAMES = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")


def variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def profile() -> dict[str, str]:
    name = variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE") or "default"
    settings: dict[str, str] = {}
    for path, sections in (
        (variable("AWS_CONFIG_FILE") or "~/.aws/config", (name, f"profile {name}")),
        (variable("AWS_SHARED_CREDENTIALS_FILE") or "~/.aws/credentials", (name,)),
    ):
        parser = configparser.RawConfigParser(strict=False)
        parser.read(os.path.expanduser(path), encoding="utf-8")
        for section in filter(parser.has_section, sections):
            settings.update(parser[section])
    return settings


def has_credentials() -> bool:
    """An instance role is not seen, since only asking the network could tell of it."""
    return bool(variable(*CREDENTIAL_VARIABLES)) or any(map(profile().get, CREDENTIAL_SETTINGS))


def keys() -> list[str | None]:
    """The key's id, its secret and a session token, for readers that do not look themselves."""
    if variable("AWS_ACCESS_KEY_ID"):
        return [variable(name.upper()) for name in KEY_NAMES]
    settings = profile()
    return [settings.get(name) for name in KEY_NAMES]


def endpoint() -> str | None:
    return variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") or profile().get("endpoint_url")


def region() -> str | None:
    return variable("AWS_REGION", "AWS_DEFAULT_REGION") or profile().get("region")


def requester_pays() -> bool:
    return variable("AWS_REQUEST_PAYER") == "requester"
