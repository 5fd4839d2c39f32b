"""Every setting. Each is read from the variable FACEPLATE_<NAME>."""

from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import BeforeValidator, Field, FilePath, PositiveInt, StringConstraints, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from faceplate.errors import InvalidInput

PORTS = {"renderer": 50051, "labeler": 50052, "trainer": 50053, "detector": 50054}
MIB = 2**20
GIB = 2**30

# gRPC refuses any other character in a header, with an error that quotes the header.
Token = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]*$")]
Tokens = Annotated[
    list[Token],
    NoDecode,
    BeforeValidator(lambda value: value.replace(",", " ").split() if isinstance(value, str) else value),
    Field(repr=False),
]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FACEPLATE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    store: str = str(platformdirs.user_data_path("faceplate"))
    store_access_key: str | None = None
    store_secret_key: str | None = Field(None, repr=False)
    store_region: str | None = None

    # Where the services are. One without an address is started for the command that needs it.
    host: str | None = None
    renderer: str | None = None
    labeler: str | None = None
    trainer: str | None = None
    detector: str | None = None
    token: Token | None = Field(None, repr=False)
    tls: bool = False
    tls_ca: FilePath | None = None
    deadline_seconds: float = Field(120, gt=0)

    # What a service accepts.
    admin_tokens: Tokens = []
    datasets_tokens: Tokens = []
    survey_tokens: Tokens = []
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    probe_port: PositiveInt | None = None
    metrics_port: PositiveInt | None = None
    shutdown_seconds: float = Field(10, ge=0)
    connection_seconds: PositiveInt = 60
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"

    device: Annotated[Literal["auto", "cpu", "cuda"], BeforeValidator(str.lower)] = "auto"
    threads: PositiveInt | None = None
    checkpoint_seconds: float = Field(30, ge=0)
    # How long Blender may take over a default frame before it counts as hung. Larger frames get longer.
    frame_seconds: float = Field(180, gt=0)

    max_photo_pixels: PositiveInt = 250_000_000
    max_photo_bytes: PositiveInt = 256 * MIB
    max_frame_bytes: PositiveInt = 32 * MIB
    max_3d_file_bytes: PositiveInt = 2 * GIB
    max_archive_bytes: PositiveInt = 100 * GIB
    max_archive_files: PositiveInt = 1_000_000
    max_streams: PositiveInt = 64

    def address(self, service: str) -> str | None:
        configured: str | None = getattr(self, service)
        return configured or (f"{self.host}:{PORTS[service]}" if self.host else None)

    @property
    def cores(self) -> int:
        """How many threads to keep busy: by default the cores that affinity and any CPU quota allow."""
        import loky

        return self.threads or int(loky.cpu_count())

    @property
    def max_message_bytes(self) -> int:
        # The margin lets a photo just past its limit be refused in our own words.
        return min(max(self.max_photo_bytes, self.max_frame_bytes) + 16 * MIB, 2 * GIB - 1)

    @property
    def store_folder(self) -> Path | None:
        return None if "://" in self.store else Path(self.store).expanduser().resolve()


def load_settings(**overrides: Any) -> Settings:
    try:
        return Settings(**overrides)
    except ValidationError as error:
        faults = [f"FACEPLATE_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors()]
        raise InvalidInput("; ".join(faults) + ".") from None
