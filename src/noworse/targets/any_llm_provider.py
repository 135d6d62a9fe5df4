"""Every other provider, through any-llm."""

import os
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.util import find_spec

import msgspec

from noworse.errors import InputError
from noworse.records.arms import Arm
from noworse.records.cases import Case, CaseSet, content_hash
from noworse.records.progress import Watcher
from noworse.records.secrets import Redactor, named_secrets, public_url, url_secrets
from noworse.records.wording import quoted, shortened
from noworse.targets.endpoint import (
    address_in,
    key_variables,
    lookalikes,
    read_key,
    refuse_pasted_key,
)
from noworse.targets.hosted import ToolNames, refuse_unusable
from noworse.targets.http_errors import exception_error, is_refusal
from noworse.targets.openai_chat import ChatBodies, chat_reply
from noworse.targets.protocol import CallError, Failure, Reply, Send, Target
from noworse.targets.rates import Rates
from noworse.targets.reply_json import read_reply

_VENDORS = {"bedrock": "aws", "vertexai": "google", "vertexaianthropic": "google", "xai": "x-ai"}

# For SDKs whose errors carry no HTTP status.
_STATUSES = {
    "AuthenticationError": 401,
    "InsufficientFundsError": 402,
    "ModelNotFoundError": 404,
    "RateLimitError": 429,
    "ProviderError": 500,
    "UpstreamProviderError": 502,
    "GatewayTimeoutError": 504,
}


def listed_vendor(provider: str) -> str:
    """Its name in the price list."""
    return _VENDORS.get(provider, provider)


def other_providers() -> list[str]:
    """Empty unless the optional extra is installed."""
    if find_spec("any_llm") is None:
        return []
    from any_llm import AnyLLM

    return AnyLLM.get_supported_providers()


class AnyLLMProvider(Target):
    drifts = True

    def __init__(self, arm: Arm, cases: CaseSet) -> None:
        from any_llm import AnyLLM

        refuse_unusable(arm, ["messages"])
        refuse_pasted_key(arm)
        if arm.headers:
            raise InputError(
                f"Arm {quoted(arm.name)}: `headers` do not go through any-llm. Take them out."
            )
        self._arm, self._provider = arm, arm.provider or ""
        self._bodies = ChatBodies(arm, cases)
        try:
            kind = AnyLLM.get_provider_class(self._provider)
        except ImportError as error:
            raise self._cannot_start(error) from None
        self._key_variable = kind.ENV_API_KEY_NAME
        written = arm.base_url or os.environ.get(kind.ENV_API_BASE_NAME or "")
        self._url = address_in(written, arm, "base_url") if written else None
        self.server = public_url(self._url) if self._url else self._provider
        self.address = f"{self.server} through any-llm"
        self.identity = f"any-llm {self._provider} {self.server} {content_hash(arm.depends_on)}"
        self._tool_names = ToolNames(arm)
        self.identity += self._tool_names.identity + lookalikes(arm, self._url or "")
        self.unkeyed = content_hash(self._url)
        self.key_variables, self.cases = key_variables(arm), cases
        self.label = f"{arm.model} through any-llm"
        self.notes = tuple(self._bodies.renderer.notes)
        self.may_give_confidence = bool(arm.params.get("logprobs"))
        self.secrets = (*url_secrets(self._url or ""), *named_secrets(arm.params))
        vendor = listed_vendor(self._provider)
        self.rates = Rates(
            arm.price, vendor=vendor, url=self._url or "", model=arm.model_name, params=arm.params
        )

    @property
    def may_be_priced(self) -> bool:
        return self.rates.price() is not None

    def request(self, case: Case) -> bytes:
        return msgspec.json.encode(self._bodies.of(case))

    def read(self, raw: bytes) -> Reply:
        return self._tool_names.restored(
            read_reply(raw, partial(chat_reply, fields=self._bodies.fields))
        )

    @asynccontextmanager
    async def connect(self, watcher: Watcher) -> AsyncIterator[Send]:
        from any_llm import AnyLLM
        from any_llm.exceptions import UnsupportedParameterError

        key = read_key(self._arm, None, needed_for=None)
        redactor = Redactor([key, os.environ.get(self._key_variable, ""), *self.secrets])
        try:
            client = AnyLLM.create(self._provider, api_key=key or None, api_base=self._url)
        except Exception as error:  # each vendor's SDK has errors of its own
            raise self._cannot_start(error, redactor) from None

        async def send(request: bytes) -> bytes:
            try:
                completion = await client.acompletion(**msgspec.json.decode(request))
            except (TypeError, UnsupportedParameterError) as error:
                raise CallError(
                    redactor.text(f"{error}. Check `params`."), Failure.EVERY_CASE
                ) from None
            except Exception as error:
                return self._refusal(error, redactor)
            return redactor.data(completion.model_dump_json(exclude_none=True).encode())

        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Provider-specific exceptions")
            yield send

    def _refusal(self, error: Exception, redactor: Redactor) -> bytes:
        """The reply to cache if the error is a refusal. Raises CallError for any other."""
        from any_llm.utils.exception_handler import convert_exception

        known = convert_exception(error, self._provider)
        original = known.original_exception or error
        said, body = redactor.text(str(error)), str(getattr(original, "body", ""))
        if is_refusal(known.code, f"{said} {body}"):
            return msgspec.json.encode({"error": {"code": "content_filter", "message": said}})
        status = known.status_code or _STATUSES.get(type(known).__name__, 400)
        response = getattr(original, "response", None)
        if isinstance(response, dict):  # botocore's
            status = response.get("ResponseMetadata", {}).get("HTTPStatusCode", status)
        raise exception_error(said, status, getattr(response, "headers", None), body) from None

    def _cannot_start(self, error: Exception, redactor: Redactor | None = None) -> InputError:
        said = shortened((redactor or Redactor()).text(str(error)), 300)
        return InputError(
            f"Arm {quoted(self._arm.name)}: any-llm cannot use {self._provider}. {said}"
        )
